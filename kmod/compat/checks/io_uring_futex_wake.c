// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.7 gave io_uring futex operations. */
#include <uapi/linux/io_uring.h>

int check = IORING_OP_FUTEX_WAKE;
