# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGRAMS += build/tests/live/6.12/stranger.ko build/tests/live/de_DE.UTF-8 build/servers

build/tests/live/%/stranger.ko: tests/live/stranger/stranger.c
	@mkdir -p $(@D)
	@ln -sf '$(CURDIR)/$<' $(@D)
	@echo 'obj-m := stranger.o' >$(@D)/Kbuild
	+@$(call kbuild,$*,$(@D))

# A locale that writes 1,5 for 1.5.
build/tests/live/de_DE.UTF-8:
	@mkdir -p $(@D)
	localedef -i de_DE -f UTF-8 $@

build/servers:
	@mkdir -p build
	@servers=$$(tests/setup/servers) && ln -sfn "$$servers" $@
