// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.9 gave io_uring ftruncate. */
#include <uapi/linux/io_uring.h>

int check = IORING_OP_FTRUNCATE;
