# SPDX-License-Identifier: GPL-2.0-only

# The whole program on a made-up node, which lives the same life each time that it is run.
PRETENDED := module_read node_measure sleep_until clock_gettime uname getpwuid getpwnam fdatasync
TEST_PROGRAMS += build/tests/record/ixstat

build/tests/record/ixstat: tests/record/pretend.c tests/record/world.c tests/record/world.h \
		$(USER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) $(PRETENDED:%=-Wl,--wrap=%) -o $@ $(filter-out %.h,$^) $(USER_LIBS)

build/tests/viewer/playback_test: build/sanitized/tests/record/world.o

build/tests/record/bustle: tests/record/bustle.c
	@mkdir -p $(@D)
	$(COMPILE) -pthread -o $@ $<

bench: $(if $(ONLY),,bench-record)

bench-record:
	@tests/setup/packages build guest bench
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/tests/record/ixstat build/tests/record/bustle
	@tests/guest/run -k 6.12 -i -a norandmaps -t 900 tests/record/bench.py
	@tests/record/bench.py

.PHONY: bench-record
