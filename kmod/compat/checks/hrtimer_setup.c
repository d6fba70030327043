// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.13 added hrtimer_setup(), which has replaced hrtimer_init(). */
#include <linux/hrtimer.h>

void *check = hrtimer_setup;
