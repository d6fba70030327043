// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.2 made the device const in a class's devnode(). */
#include <linux/device.h>

static_assert(__same_type(((struct class *)0)->devnode, char *(*)(const struct device *, umode_t *)));
