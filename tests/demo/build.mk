# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGRAMS += build/tests/demo/culprit

build/tests/demo/culprit: tests/demo/culprit.c
	@mkdir -p $(@D)
	$(COMPILE) -pthread -o $@ $<

demo:
	@tests/setup/packages build guest
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/tests/demo/culprit
	@echo "Booting a throw-away guest. Nothing is loaded on this machine."
	@tests/guest/run -k 6.12 -c 4 -t 180 tests/demo/show

.PHONY: demo
