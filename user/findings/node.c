// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "findings/node.h"
#include "ixstat.h"
#include "util.h"

#define TRIES		6
#define CALLS		64
#define ROUND_TRIPS	8
#define PAGES		16

#define SMALL_BYTES	"/sys/module/" IXSTAT_FAMILY_NAME "/parameters/small_bytes"
#define FLAWS		"/sys/devices/system/cpu/vulnerabilities/"

/* Interrupts and cold caches only ever add time, so the quickest try is the truest. */
static uint64_t quickest_ns(void (*work)(void *), void *context)
{
	uint64_t quickest = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t start = monotonic_ns(), took;

		work(context);
		took = monotonic_ns() - start;
		if (took < quickest)
			quickest = took;
	}
	return quickest;
}

static void do_nothing(void *context UNUSED)
{
}

static uint32_t cost_ns(void (*work)(void *), void *context, unsigned int units)
{
	uint64_t took = quickest_ns(work, context), clock = quickest_ns(do_nothing, NULL);

	return took > clock ? (took - clock) / units : 0;
}

static void enter_kernel(void *context UNUSED)
{
	for (int i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
}

struct rally {
	sem_t served, returned;
};

static void *return_serves(void *context)
{
	struct rally *rally = context;

	for (int i = 0; i < TRIES * ROUND_TRIPS; i++) {
		TEMP_FAILURE_RETRY(sem_wait(&rally->served));
		sem_post(&rally->returned);
	}
	return NULL;
}

static void serve(void *context)
{
	struct rally *rally = context;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		sem_post(&rally->served);
		TEMP_FAILURE_RETRY(sem_wait(&rally->returned));
	}
}

/* Runs in a thread of its own, so that a command started later inherits no affinity. */
static void *measure_switch(void *context)
{
	struct node *node = context;
	struct rally rally;
	pthread_t partner;
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	sem_init(&rally.served, 0, 0);
	sem_init(&rally.returned, 0, 0);
	if (pthread_create(&partner, NULL, return_serves, &rally))
		return NULL;
	node->switch_ns = cost_ns(serve, &rally, 2 * ROUND_TRIPS);
	pthread_join(partner, NULL);
	return NULL;
}

struct copy {
	int fd;
	bool failed;
	char pages[PAGES * NODE_PAGE];
};

static void write_pages(void *context)
{
	struct copy *copy = context;

	copy->failed |= write(copy->fd, copy->pages, sizeof(copy->pages)) != sizeof(copy->pages);
}

static void read_pages(void *context)
{
	struct copy *copy = context;

	copy->failed |= pread(copy->fd, copy->pages, sizeof(copy->pages), 0) != sizeof(copy->pages);
}

static void measure_pages(struct node *node)
{
	uint32_t write_ns, read_ns;
	struct rlimit limit;
	struct copy *copy;

	/* A write past this limit would kill us. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < TRIES * sizeof(copy->pages))
		return;
	copy = must(calloc(1, sizeof(*copy)));
	copy->fd = memfd_create("ixstat", MFD_CLOEXEC);
	write_ns = cost_ns(write_pages, copy, PAGES);
	read_ns = cost_ns(read_pages, copy, PAGES);
	if (!copy->failed) {
		node->page_write_ns = write_ns;
		node->page_read_ns = read_ns;
	}
	close(copy->fd);
	free(copy);
}

/* What follows @prefix on the first line that starts with it. The caller frees it. */
static char *line_after(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	char *line = NULL, *rest = NULL;
	size_t size = 0;

	if (!file)
		return NULL;
	while (!rest && getline(&line, &size, file) > 0)
		if (!strncmp(line, prefix, strlen(prefix)))
			rest = must(strdup(line + strlen(prefix)));
	free(line);
	fclose(file);
	return rest;
}

/* Only its first clause: the whole can fill two lines. */
static void add_mitigation(struct node *node, const char *flaw, const char *mitigation)
{
	size_t used = strlen(node->mitigations);

	snprintf(node->mitigations + used, sizeof(node->mitigations) - used, "%s%s: %.*s",
		 used ? "; " : "", flaw, (int)strcspn(mitigation, ",;\n"), mitigation);
}

static void find_mitigations(struct node *node)
{
	static const struct {
		const char *name, *path;
	} flaws[] = {
		{ "Spectre v1", FLAWS "spectre_v1" }, { "Spectre v2", FLAWS "spectre_v2" },
		{ "Retbleed", FLAWS "retbleed" }, { "MDS", FLAWS "mds" },
	};
	char *flags = line_after("/proc/cpuinfo", "flags");

	/* Under pti=on, sysfs may call a CPU not affected that pays for it all the same. */
	if (flags && (strstr(flags, " pti ") || strstr(flags, " pti\n")))
		add_mitigation(node, "Meltdown", "PTI");
	free(flags);
	for (size_t i = 0; i < ARRAY_SIZE(flaws); i++) {
		char *mitigation = line_after(flaws[i].path, "Mitigation: ");

		if (mitigation)
			add_mitigation(node, flaws[i].name, mitigation);
		free(mitigation);
	}
}

void node_measure(struct node *node)
{
	char *small_bytes = line_after(SMALL_BYTES, "");
	pthread_t thread;

	*node = (struct node){
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.small_bytes = small_bytes ? strtoul(small_bytes, NULL, 10) : NODE_PAGE,
		.syscall_ns = cost_ns(enter_kernel, NULL, CALLS),
	};
	free(small_bytes);
	if (!pthread_create(&thread, NULL, measure_switch, node))
		pthread_join(thread, NULL);
	measure_pages(node);
	find_mitigations(node);
}
