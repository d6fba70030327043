# SPDX-License-Identifier: GPL-2.0-only

# The module's tests: each NAME_test.c is a program, and all share lib/.
SELFTESTS := $(patsubst %.c,build/%,$(wildcard tests/selftests/*_test.c))
SELFTEST_LIB := $(patsubst %.c,build/%.o,$(wildcard tests/selftests/lib/*.c))
SELFTEST_FLAGS = -pthread -isystem build/linux/tools/testing/selftests -Wno-unused-parameter \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags libnl-genl-3.0))
COPIERS := build/tests/selftests/copier32 build/tests/selftests/copier64
TEST_PROGRAMS += $(SELFTESTS)

# The harness's macros define functions without declaring them.
$(SELFTESTS:=.o): SELFTEST_FLAGS += -Wno-missing-prototypes

$(SELFTESTS:=.o) $(SELFTEST_LIB): build/%.o: %.c | build/linux
	@mkdir -p $(@D)
	$(COMPILE) $(SELFTEST_FLAGS) -MMD -MP -c -o $@ $<

$(SELFTESTS): %: %.o $(SELFTEST_LIB) | $(COPIERS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(shell pkg-config --libs libnl-genl-3.0)

$(COPIERS): build/tests/selftests/copier%: tests/selftests/copier.c
	@mkdir -p $(@D)
	$(COMPILE) -m$* -ffreestanding -fno-stack-protector -fno-pie -static -nostdlib \
		-e copy -o $@ $<

-include $(SELFTESTS:=.d) $(SELFTEST_LIB:.o=.d)
