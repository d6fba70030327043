# SPDX-License-Identifier: GPL-2.0-only

LIVE_MODULES := $(addprefix build/tests/live/6.12/,stranger.ko twinfs.ko)
TEST_PROGRAMS += $(LIVE_MODULES) build/tests/live/de_DE.UTF-8 build/servers

build/tests/live/%/stranger.ko build/tests/live/%/twinfs.ko: \
		tests/live/stranger/stranger.c tests/live/twinfs/twinfs.c
	@mkdir -p $(@D)
	@ln -sf $(foreach source,$^,'$(CURDIR)/$(source)') $(@D)
	@echo 'obj-m := $(notdir $(^:.c=.o))' >$(@D)/Kbuild
	+@$(call kbuild,$*,$(@D))

# A locale that writes 1,5 for 1.5.
build/tests/live/de_DE.UTF-8:
	@mkdir -p $(@D)
	localedef -i de_DE -f UTF-8 $@

build/servers:
	@mkdir -p build
	@servers=$$(tests/setup/servers) && ln -sfn "$$servers" $@
