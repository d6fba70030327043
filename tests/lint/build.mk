# SPDX-License-Identifier: GPL-2.0-only

SOURCES = $(shell find include kmod user tests -name '*.[ch]' ! -name features.h ! -name '*.mod.c')
SCRIPTS = $(shell grep -rlE '^(.!/bin/(ba|busybox )sh|. shellcheck shell=)' .ci tests)
# clang cannot take the flags of a kernel that gcc built. Sparse covers that code.
TIDY_SOURCES = $(filter-out kmod/% tests/live/stranger/% %.h %.bpf.c,$(SOURCES))

# The tables of X-macros cannot follow checkpatch's rules for macros, and its
# licence check needs a kernel tree, so lint-scripts has one instead. The
# module only ever compares with ENOSYS.
CHECKPATCH := build/linux/scripts/checkpatch.pl --no-tree --terse --no-summary --show-types -q -f \
	--ignore COMPLEX_MACRO,MACRO_ARG_UNUSED,BRACKET_SPACE,SPDX_LICENSE_TAG,ENOSYS

lint:
	@tests/setup/packages build guest lint
	@$(PARALLEL) lint-scripts $(SOURCES:%=checkpatch/%) $(TIDY_SOURCES:%=tidy/%) \
		$(USER_SOURCES:%=types/%) lint-kmod-6.12
	@echo "The linters and type checks found nothing."

lint-scripts:
	shellcheck -x $(SCRIPTS)
	pyflakes3 tests
	! grep -rnE 'LINUX_VERSION|KERNEL_VERSION' kmod --include='*.[ch]'
	! grep -L 'SPDX-License-Identifier: GPL-2.0-only' $(SOURCES) $(SCRIPTS) | grep .

# These rules are about the kernel's own library and log.
checkpatch/user/% checkpatch/tests/%: CHECKPATCH += --ignore \
	PREFER_DEFINED_ATTRIBUTE_MACRO,VOLATILE,SSCANF_TO_KSTRTO,STRCPY,STRNCPY,SPLIT_STRING

checkpatch/%: | build/linux
	$(CHECKPATCH) $*

tidy/%: | build/linux
	clang-tidy --quiet $* -- $(filter -std=% -D% -I%,$(COMPILE)) $(USER_FLAGS) $(HARNESS_FLAGS) \
		-Itests/selftests 2>/dev/null

types/%:
	$(COMPILE) $(USER_FLAGS) -Werror -c -o /dev/null $*

lint-kmod-%:
	+@$(call link_kmod,build/lint-$*)
	+@tests/lint/kmod $* build/lint-$*

.PHONY: lint lint-scripts
