/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes a system call from its registers. The header in arch/ defines these,
 * which hold from the call's entry to its exit unless they say otherwise:
 *
 * ixs_call_is_32(task)				whether the call is of the 32-bit ABI
 * ixs_call_has_short_pointers(regs, is_32)	in the structures that it is given
 * ixs_call_of(regs, is_32)			its class
 * ixs_call_argument(regs, is_32, n)		n from 0 to 5; a successful exec wipes them
 * ixs_call_in_progress(regs)			for any task: it has not returned yet
 * ixs_call_rolled_back(regs, result)		at its exit: this is what a trapped call leaves
 * ixs_call_number(regs, is_32)			what a watch knows it by, in range or not
 */
#ifndef IXS_CALLS_H
#define IXS_CALLS_H

#include "arch/arch.h"

#endif
