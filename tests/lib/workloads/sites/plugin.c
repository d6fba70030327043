// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

int plugin_nap(long us);

int plugin_nap(long us)
{
	return !usleep(us);	/* line: plugin */
}
