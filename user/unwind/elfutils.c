// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "unwind/elfutils.h"

LIBRARY(libdw, "libdw.so.1", "libdw1", "elfutils-libs", ELFUTILS_FUNCTIONS)

struct elfutils dw;

bool load_elfutils(void)
{
	if (!load_libdw())
		return false;
	memcpy(&dw, &libdw, sizeof(dw));
	return dw.elf_version(EV_CURRENT);
}
