// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 7.3, hex_byte_pack() needed the header that 6.4 gave it. */
#include <linux/types.h>
#include <linux/hex.h>

void *check = hex_byte_pack;
