# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGRAMS += build/tests/ranks/spmd
CLUSTER_NEEDS += build/tests/ranks/spmd-mpi

build/tests/ranks/spmd-mpi: CC = mpicc.mpich -DWITH_MPI

build/tests/ranks/spmd build/tests/ranks/spmd-mpi: tests/ranks/spmd.c
	@mkdir -p $(@D)
	$(COMPILE) -pthread -o $@ $<

bench-ranks:
	@tests/setup/packages build guest bench
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/tests/ranks/spmd
	@PYTHONDONTWRITEBYTECODE=1 tests/ranks/merging.py
	@tests/guest/run -i -a norandmaps -M 4G -t 3600 tests/ranks/leading.py

.PHONY: bench-ranks
