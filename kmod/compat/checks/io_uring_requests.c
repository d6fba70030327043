// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.0 and 6.1 put io_uring's requests in a header, as ixstat knows them. */
#include <linux/io_uring_types.h>

struct io_kiocb check = { .opcode = IORING_OP_SENDMSG_ZC, .cqe.res = 0 };
