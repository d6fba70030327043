# SPDX-License-Identifier: GPL-2.0-only

SCRIPTS += packaging/completion.bash Documentation/man/render

test-packages:
	@tests/setup/packages build guest deb package
	@PYTHONDONTWRITEBYTECODE=1 tests/packages/packages_test.py $(ONLY)

.PHONY: test-packages
