// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.16 rewrote completion overflow around io_alloc_ocqe() and this type. */
#include <linux/io_uring_types.h>

struct io_big_cqe check;
