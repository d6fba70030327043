// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.6 gave dumps a struct genl_info, and moved their attributes into it. */
#include <net/genetlink.h>

void *check = genl_info_dump;
