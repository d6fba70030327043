# SPDX-License-Identifier: GPL-2.0-only

KERNELS ?= 6.12 6.1

# Kbuild writes beside the sources, so each test kernel builds in a tree of links.
build/%/ixstat.ko: FORCE
	@mkdir -p $(@D)
	@find $(@D) -xtype l -delete
	@cp -rs --force '$(CURDIR)/Kbuild' '$(CURDIR)/include' $(@D)
	@find kmod -name '*.[ch]' ! -name features.h | while read -r file; do \
		mkdir -p $(@D)/$${file%/*} && ln -sf '$(CURDIR)'/$$file $(@D)/$$file; done
	@kernel=$$(tests/setup/kernel $*) && \
		$(MAKE) -s -C "$$kernel/build" M='$(CURDIR)/$(@D)' CONFIG_DEBUG_INFO_BTF_MODULES= modules

# The kernel's test harness, checkpatch and netlink schemas.
build/linux:
	@mkdir -p build
	@tools=$$(tests/setup/kernel-tools) && ln -sfn "$$tools" $@

include $(wildcard tests/*/build.mk)

test:
	@tests/setup/packages build guest test
	@$(PARALLEL) ixstat $(KERNELS:%=build/%/ixstat.ko) $(TEST_PROGRAMS)
	@tests/run $(KERNELS)

.PHONY: test
