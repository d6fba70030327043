# SPDX-License-Identifier: GPL-2.0-only

demo:
	@tests/tools/setup/packages build guest
	@$(PARALLEL) ixstat build/6.12/ixstat.ko $(WORKLOADS)/culprit
	@echo "Booting a throw-away guest. Nothing is loaded on this machine."
	@tests/tools/guest/run -k 6.12 -c 4 -t 180 tests/tools/demo

.PHONY: demo

include tests/tools/lint/build.mk
