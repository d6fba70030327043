# SPDX-License-Identifier: GPL-2.0-only

build/tests/programs/pool: tests/programs/pool.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++20 -O2 -Wall -Wextra -pthread -o $@ $<

bench-programs:
	@tests/setup/packages build guest test bench programs
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/servers build/tests/programs/pool \
		build/tests/bench/ebpf build/tests/bench/pool.bpf.o
	@tests/guest/run -i -a norandmaps -t 3600 tests/programs/bench.py $(ONLY)

.PHONY: bench-programs
