# SPDX-License-Identifier: GPL-2.0-only

# The whole program on a made-up node, which lives the same life each time that it is run.
PRETENDED := module_read sleep_until clock_gettime uname getpwuid getpwnam fdatasync
TEST_PROGRAMS += build/tests/record/ixstat

build/tests/record/ixstat: tests/record/pretend.c tests/record/world.c tests/record/world.h \
		$(USER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) $(PRETENDED:%=-Wl,--wrap=%) -o $@ $(filter-out %.h,$^) $(USER_LIBS)

build/tests/viewer/playback_test: build/sanitized/tests/record/world.o
