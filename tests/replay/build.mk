# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGRAMS += build/tests/replay/wrap build/tests/replay/ixstat

build/tests/replay/wrap: tests/replay/wrap.c $(filter-out %/main.o,$(USER_OBJECTS))
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) -o $@ $^ $(USER_LIBS)

# For hostile recordings.
build/tests/replay/ixstat: $(USER_SOURCES:%.c=build/sanitized/%.o) build/sanitized/tests/replay/forks.o
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -Wl,--wrap=fork,--wrap=pthread_create -o $@ $^ $(USER_LIBS)

bench-replay:
	@tests/setup/packages build guest test
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/servers build/tests/replay/wrap
	@tests/guest/run -i -a norandmaps -t 1800 tests/replay/fidelity.py $(ONLY)

.PHONY: bench-replay
