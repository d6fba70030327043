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

#include "ixstat.h"
#include "lib/clock.h"
#include "lib/util.h"
#include "model/node.h"
#include "source/tracer.h"
#include "trace/decoder.h"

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
		uint64_t start = monotonic_ns();

		work(context);
		quickest = min_u64(quickest, monotonic_ns() - start);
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

char *line_after(const char *path, const char *prefix)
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

/* Compares what a trace says of some cheap calls with what they cost untraced. */
struct yardstick {
	struct trace_sink sink;	/* first */
	struct tracer tracer;
	int fd;
	uint64_t calls, took_ns, quickest_ns;
};

static void seek(void *context)
{
	const struct yardstick *yardstick = context;

	for (int i = 0; i < CALLS; i++)
		lseek(yardstick->fd, 0, SEEK_SET);
}

/* In a thread of its own, since none can leave a trace. */
static void *seek_traced(void *context)
{
	struct yardstick *yardstick = context;

	if (!tracer_join(&yardstick->tracer))
		for (int i = 0; i < TRIES; i++)
			seek(yardstick);
	return NULL;
}

static void on_seek(struct trace_sink *sink, const struct trace_call *call)
{
	struct yardstick *yardstick = (struct yardstick *)sink;

	if (call->op != IXSTAT_OP_SEEK)
		return;
	yardstick->took_ns += call->took_ns;
	if (++yardstick->calls % CALLS)
		return;
	yardstick->quickest_ns = min_u64(yardstick->quickest_ns, yardstick->took_ns / CALLS);
	yardstick->took_ns = 0;
}

static void on_thread(struct trace_sink *sink UNUSED, struct trace_thread *thread UNUSED)
{
}

static void trace_seeks(struct yardstick *yardstick)
{
	struct trace_decoder *decoder = trace_decoder_new(&yardstick->sink);
	struct tracer *tracer = &yardstick->tracer;
	pthread_t thread;
	size_t size;

	tracer_open(tracer, &(struct ixstat_trace_request){
		.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER,
		.flags = IXSTAT_TRACE_UNFOLDED,
	});
	if (!pthread_create(&thread, NULL, seek_traced, yardstick))
		pthread_join(thread, NULL);
	tracer_stop(tracer);
	while ((size = tracer_read(tracer)) && trace_decode(decoder, tracer->records, size))
		;
	trace_decoder_finish(decoder);
	tracer_close(tracer);
}

void node_measure_tracer(struct node *node)
{
	struct yardstick yardstick = {
		.sink = { on_thread, on_seek, on_thread },
		.fd = memfd_create("ixstat", MFD_CLOEXEC),
		.quickest_ns = UINT64_MAX,
	};
	uint64_t untraced_ns = cost_ns(seek, &yardstick, CALLS);

	trace_seeks(&yardstick);
	close(yardstick.fd);
	if (yardstick.calls >= CALLS)
		node->timing_ns = min_u64(less(yardstick.quickest_ns + node->syscall_ns, untraced_ns),
					  yardstick.quickest_ns);
}
