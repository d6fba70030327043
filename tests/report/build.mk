# SPDX-License-Identifier: GPL-2.0-only

bench-report:
	@tests/setup/packages build test bench
	@$(PARALLEL) ixstat build/tests/record/ixstat
	@PYTHONDONTWRITEBYTECODE=1 tests/report/bench.py

.PHONY: bench-report
