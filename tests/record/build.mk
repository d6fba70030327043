# SPDX-License-Identifier: GPL-2.0-only

# The whole program on a made-up node, which lives the same life each time that it is run.
PRETENDED := module_read node_measure sleep_until clock_gettime uname getpwuid getpwnam fdatasync
TEST_PROGRAMS += build/tests/record/ixstat

build/tests/record/ixstat: tests/record/pretend.c tests/record/world.c tests/record/world.h \
		$(USER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) $(PRETENDED:%=-Wl,--wrap=%) -o $@ $(filter-out %.h,$^) $(USER_LIBS)

build/tests/viewer/playback_test: build/sanitized/tests/record/world.o \
	build/sanitized/tests/record/exercise.o

# The same code, steered by its coverage. What it learns stays in build/fuzz for the next run.
FUZZ_SECONDS ?= 120
FUZZ_SOURCES := $(filter-out user/main.c,$(USER_SOURCES)) tests/viewer/scene.c \
	tests/record/exercise.c tests/record/fuzz.c
FUZZ_FLAGS := -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

build/fuzz/%: CC = clang

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) $(FUZZ_FLAGS) -w -MMD -MP -c -o $@ $<

build/fuzz/fuzz: $(FUZZ_SOURCES:%.c=build/fuzz/%.o)
	$(CC) $(FUZZ_FLAGS) -o $@ $^ $(USER_LIBS)

-include $(FUZZ_SOURCES:%.c=build/fuzz/%.d)

test-fuzz:
	@tests/setup/packages build fuzz
	@$(PARALLEL) build/fuzz/fuzz
	for kind in $(or $(ONLY),node run); do \
		mkdir -p build/fuzz/$$kind && cp tests/record/samples/*-$$kind.ixs build/fuzz/$$kind && \
		build/fuzz/fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=32768 -timeout=30 \
			-artifact_prefix=build/fuzz/ build/fuzz/$$kind || exit; \
	done

bench: $(if $(ONLY),,bench-record)

bench-record:
	@tests/setup/packages build guest bench
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/tests/record/ixstat build/tests/bench/crowd
	@tests/guest/run -k 6.12 -i -a norandmaps -t 900 tests/record/bench.py
	@tests/record/bench.py

.PHONY: bench-record test-fuzz
