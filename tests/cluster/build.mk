# SPDX-License-Identifier: GPL-2.0-only

# What is too slow for "make test". ONLY names one, such as prometheus.
CLUSTER_TESTS = $(wildcard tests/cluster/$(or $(ONLY),*)_test.py)
CLUSTER_NEEDS += ixstat man build/6.12/ixstat.ko build/servers build/prometheus

test-cluster:
	@tests/setup/packages build guest test cluster
	@$(PARALLEL) $(CLUSTER_NEEDS)
	@tests/guest/run -k 6.12 -t 3000 \
		'failed=0; for test in $(CLUSTER_TESTS); do $$test || failed=1; done; exit $$failed'

.PHONY: test-cluster
