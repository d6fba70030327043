/* SPDX-License-Identifier: GPL-2.0-only */
/* libdw, and libelf through it. Only the process that names stacks loads them. */
#ifndef IXSTAT_ELFUTILS_H
#define IXSTAT_ELFUTILS_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>

#include "lib/library.h"

#define ELFUTILS_FUNCTIONS(X)									\
	X(elf_version) X(elf_begin) X(elf_memory) X(elf_cntl) X(elf_end) X(elf_getphdrnum)	\
	X(elf64_getphdr) X(elf_nextscn) X(elf_getscn) X(elf64_getshdr) X(elf_getshdrstrndx)	\
	X(elf_strptr) X(elf_getdata) X(elf64_getchdr) X(elf_kind)				\
	X(dwelf_elf_gnu_build_id) X(dwelf_elf_gnu_debuglink) X(dwelf_dwarf_gnu_debugaltlink)	\
	X(dwarf_begin_elf) X(dwarf_setalt) X(dwarf_new_oom_handler) X(dwarf_getcfi)		\
	X(dwarf_getcfi_elf) X(dwarf_cfi_addrframe) X(dwarf_frame_info) X(dwarf_frame_cfa)	\
	X(dwarf_frame_register) X(dwarf_get_units) X(dwarf_ranges) X(dwarf_getfuncs)		\
	X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_haspc) X(dwarf_attr)		\
	X(dwarf_attr_integrate) X(dwarf_formstring) X(dwarf_formudata) X(dwarf_getsrc_die)	\
	X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_getsrcfiles) X(dwarf_filesrc)

extern struct elfutils {
	ELFUTILS_FUNCTIONS(LIBRARY_POINTER)
} dw;

bool load_elfutils(void);

#endif
