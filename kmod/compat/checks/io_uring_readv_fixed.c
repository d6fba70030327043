// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.15 gave io_uring vectored reads and writes of registered buffers. */
#include <uapi/linux/io_uring.h>

int check = IORING_OP_READV_FIXED;
