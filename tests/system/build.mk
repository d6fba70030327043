# SPDX-License-Identifier: GPL-2.0-only

# These are too slow for "make test". ONLY names one, such as prometheus.
CLUSTER_TESTS = $(wildcard tests/system/cluster/$(or $(ONLY),*)_test.py)

test-cluster:
	@tests/tools/setup/packages build guest test cluster
	@$(PARALLEL) ixstat man build/6.12/ixstat.ko build/servers build/prometheus \
		$(WORKLOADS)/spmd $(WORKLOADS)/spmd-mpi
	@tests/tools/guest/run -k 6.12 -t 3000 \
		'failed=0; for test in $(CLUSTER_TESTS); do $$test || failed=1; done; exit $$failed'

test-packages:
	@tests/tools/setup/packages build guest deb package
	@tests/system/packages/packages_test.py $(ONLY)

.PHONY: test-cluster test-packages
