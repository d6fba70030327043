// SPDX-License-Identifier: GPL-2.0-only
/* arm64's 32-bit calls. Their numbers have the same names as its own, hence this file. */
#define __SYSCALL(number, function)
#include <asm/unistd32.h>

#include "arch/table.h"

const struct ixs_calls ixs_calls_32 = {
	CALLS(BY_NUMBER)
	LEGACY_CALLS(BY_NUMBER)
	CALLS_32_ONLY(BY_NUMBER)
	UNBUNDLED_CALLS(BY_NUMBER)
	BY_NUMBER(arm_fadvise64_64, ADVISE, NONE)
	BY_NUMBER(sync_file_range2, FSYNC, FDATASYNC)
	BY_NUMBER(send, SOCKET, NONE)
	BY_NUMBER(recv, SOCKET, NONE)
};
