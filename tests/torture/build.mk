# SPDX-License-Identifier: GPL-2.0-only

TORTURES := $(patsubst %.c,build/%,$(wildcard tests/torture/*_test.c))
TORTURE_LIB := $(patsubst %.c,build/%.o,$(wildcard tests/torture/lib/*.c))
DEBUG_KERNELS := kasan kcsan

$(TORTURES:=.o): SELFTEST_FLAGS += -Wno-missing-prototypes

$(TORTURES:=.o) $(TORTURE_LIB): build/%.o: %.c | build/linux
	@mkdir -p $(@D)
	$(COMPILE) $(SELFTEST_FLAGS) -Itests/torture -Itests/kernel -MMD -MP -c -o $@ $<

$(TORTURES): %: %.o $(TORTURE_LIB) $(SELFTEST_LIB) | $(COPIERS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(SELFTEST_LIBS)

test-debug:
	@tests/tools/setup/packages build guest test
	@for name in $(DEBUG_KERNELS); do tests/tools/setup/debug-kernel $$name >/dev/null || exit; done
	@$(PARALLEL) $(DEBUG_KERNELS:%=build/%/ixstat.ko) $(DEBUG_KERNELS:%=build/modules-%/modules.order) \
		$(TORTURES) $(SELFTESTS)
	@tests/torture/run canaries kasan parallel kcsan selftests faults reload

test-scale:
	@tests/tools/setup/packages build guest test
	@$(PARALLEL) build/6.12/ixstat.ko $(TORTURES)
	@tests/torture/run isolation scale cpus

.PHONY: test-debug test-scale

-include $(TORTURES:=.d) $(TORTURE_LIB:.o=.d)
