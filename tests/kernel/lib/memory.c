// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "device.h"
#include "memory.h"
#include "work.h"

/* What dead threads' stacks leave behind, until some vfree() such as an unload's purges it. */
static long stale_areas(void)
{
	const char *line = strstr(read_file("/proc/slabinfo"), "\nvmap_area ");
	long objects, size;

	return line && sscanf(line, "%*s %*d %ld %ld", &objects, &size) == 2 ? objects * size : 0;
}

/* Every kind that a module takes, its own code included. */
long kernel_memory(void)
{
	return KIB * (read_number("/proc/meminfo", "SUnreclaim") +
		      read_number("/proc/meminfo", "VmallocUsed") +
		      read_number("/proc/meminfo", "Percpu")) - stale_areas();
}

/* What earlier work left for RCU to free would hide what the module takes. */
long settled_memory(void)
{
	long last, now = kernel_memory();

	do {
		last = now;
		usleep(300000);
		now = kernel_memory();
	} while (now < last);
	return now;
}

long listed_rows(void)
{
	int fd = must(open(DEVICE, O_RDONLY));
	long rows = 0, length;

	while ((length = must(read(fd, data, DATA_SIZE))))
		for (char *at = data; (at = memchr(at, '\n', data + length - at)); at++)
			rows++;
	close(fd);
	return rows;
}

long allowance(void)
{
	return KIB * (4 * KIB + 16 * sysconf(_SC_NPROCESSORS_CONF) + 2 * listed_rows());
}
