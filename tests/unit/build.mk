# SPDX-License-Identifier: GPL-2.0-only

# The viewer's logic, under sanitizers and with no kernel.
HARNESS_FLAGS := -iquote tests/lib -isystem build/linux/tools/testing/selftests \
	-Wno-unused-parameter -Wno-missing-prototypes
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(patsubst %.c,build/%,$(wildcard tests/unit/*_test.c))
UNIT_OBJECTS := $(patsubst %.c,build/sanitized/%.o,\
	$(filter-out user/main.c,$(USER_SOURCES)) tests/unit/helpers.c \
	tests/lib/fake/snapshot.c tests/lib/fake/trace.c)
TEST_PROGRAMS += $(UNIT_TESTS)

build/sanitized/%.o: %.c | build/linux
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) $(HARNESS_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(UNIT_TESTS): build/%: build/sanitized/%.o $(UNIT_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(USER_LIBS)

# The tests read JSON with a parser that the viewer does not share, and look at the screen of top.
$(UNIT_TESTS): USER_LIBS += -ljson-c $(shell pkg-config --libs ncursesw)

-include $(shell find build/sanitized -name "*.d" 2>/dev/null)

build/tests/unit/memory_test: USER_LIBS += -Wl,--wrap=getrlimit
$(filter build/tests/unit/findings_%,$(UNIT_TESTS)): build/sanitized/tests/unit/judging.o
build/tests/unit/playback_test: build/sanitized/tests/unit/exercise.o

FAKE_MODULE_TESTS := $(addprefix build/tests/unit/,playback_test serve_test)
$(FAKE_MODULE_TESTS): $(patsubst %,build/sanitized/tests/lib/fake/module/%.o,rows random jobs)
$(FAKE_MODULE_TESTS): USER_LIBS += -Wl,--wrap=module_read

# The same code under libFuzzer. The inputs that it finds stay in build/fuzz for the next run.
FUZZ_SECONDS ?= 120
FUZZ_SOURCES := $(filter-out user/main.c,$(USER_SOURCES)) tests/lib/fake/snapshot.c \
	tests/unit/helpers.c tests/unit/exercise.c tests/unit/fuzz.c
FUZZ_FLAGS := -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

build/fuzz/%: CC = clang

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) -iquote tests/lib $(FUZZ_FLAGS) -w -MMD -MP -c -o $@ $<

build/fuzz/fuzz: $(FUZZ_SOURCES:%.c=build/fuzz/%.o)
	$(CC) $(FUZZ_FLAGS) -o $@ $^ $(USER_LIBS)

-include $(FUZZ_SOURCES:%.c=build/fuzz/%.d)

test-fuzz:
	@tests/tools/setup/packages build fuzz
	@$(PARALLEL) build/fuzz/fuzz
	for kind in $(or $(ONLY),node run); do \
		mkdir -p build/fuzz/$$kind && cp tests/lib/samples/*-$$kind.ixs build/fuzz/$$kind && \
		build/fuzz/fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=32768 -timeout=30 \
			-artifact_prefix=build/fuzz/ build/fuzz/$$kind || exit; \
	done

.PHONY: test-fuzz
