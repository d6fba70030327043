# SPDX-License-Identifier: GPL-2.0-only

PAIRS := build/tests/findings/pairs
TEST_PROGRAMS += $(PAIRS)

# Static, so that what a pair does is not lost among the loader's calls.
$(PAIRS): $(wildcard tests/findings/*.[ch])
	@mkdir -p $(@D)
	$(COMPILE) -static -pthread -o $@ $(filter %.c,$^)

SEED ?= 1

bench-findings:
	@tests/setup/packages build guest test
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/servers $(PAIRS)
	@tests/guest/run -i -a pti=off -t 3600 SEED=$(SEED) tests/findings/calibrate.py $(ONLY)
	@tests/guest/run -i -a pti=on -t 1800 SEED=$(SEED) tests/findings/calibrate.py syscall-tax
	@tests/guest/run -c 3 -t 600 tests/findings/calibrate.py xcal-storm

.PHONY: bench-findings
