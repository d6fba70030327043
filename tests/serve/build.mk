# SPDX-License-Identifier: GPL-2.0-only

SCRIPTS += packaging/slurm-epilog
TEST_PROGRAMS += build/tests/serve/ixstat build/prometheus

# The whole program, on a made-up node.
build/tests/serve/ixstat: $(addprefix tests/serve/,busy.c node.c node.h) $(USER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) -Wl,--wrap=module_read -o $@ $(filter-out %.h,$^) $(USER_LIBS)

build/tests/viewer/serve_test: build/sanitized/tests/serve/node.o
build/tests/viewer/serve_test: USER_LIBS += -Wl,--wrap=module_read

build/prometheus:
	@mkdir -p build
	@unpacked=$$(tests/setup/prometheus) && ln -sfn "$$unpacked" $@

build/tests/serve/tenants: tests/serve/tenants.c
	@mkdir -p $(@D)
	$(COMPILE) -pthread -o $@ $<

bench: $(if $(ONLY),,bench-serve)

bench-serve:
	@tests/setup/packages build guest bench
	@$(PARALLEL) ixstat build/6.12/ixstat.ko build/tests/serve/tenants
	@tests/guest/run -k 6.12 -i -a norandmaps -t 900 tests/serve/bench.py

.PHONY: bench-serve
