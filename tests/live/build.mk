# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGRAMS += build/modules-6.12/modules.order build/tests/live/de_DE.UTF-8 build/servers

# A locale that writes 1,5 for 1.5.
build/tests/live/de_DE.UTF-8:
	@mkdir -p $(@D)
	localedef -i de_DE -f UTF-8 $@
