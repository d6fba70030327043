/* SPDX-License-Identifier: GPL-2.0-only */
/* The numbers that x86-64 and arm64 give different meanings. A machine is named as uname -m does. */
#ifndef IXSTAT_MACHINE_H
#define IXSTAT_MACHINE_H

#include <stdint.h>

/* Both are interned. */
const char *this_machine(void);
const char *syscall_name(uint32_t abi, uint32_t nr);

/* This program's O_ flags for those of an open on @machine. */
uint64_t open_flags_from(const char *machine, uint64_t flags);

#endif
