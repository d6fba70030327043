# SPDX-License-Identifier: GPL-2.0-only

bench-sweep: export PYTHONDONTWRITEBYTECODE = 1
bench-sweep:
	@tests/setup/packages build guest test bench
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/tests/bench/crowd build/tests/record/ixstat \
		build/tests/replay/wrap
	@tests/guest/run -i -M 4G -a norandmaps -t 1800 tests/sweep/threads.py
	@tests/sweep/recordings.py
	@tests/sweep/replays.py

.PHONY: bench-sweep
