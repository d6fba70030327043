// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches the eBPF peer until standard input ends. Answers each line of input
 * with the tasks that have ended since the last, as /dev/iostat would print
 * them, and then an empty line.
 */
#include <err.h>
#include <stdio.h>
#include <bpf/libbpf.h>

#include "ebpf.h"

#define KEY(id, key, ...)	#key,

static const char *const keys[] = { IXSTAT_COUNTERS(KEY) };

/* Returns their sum. */
static __u64 print_sizes(const char *key, const __u64 *bins)
{
	__u64 sum = 0;

	printf(" %s=", key);
	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		if (bins[bin])
			printf("%s%llu:%llu", sum ? "," : "", 1ULL << bin >> 1, bins[bin]);
		sum += bins[bin];
	}
	return sum;
}

static int print_record(void *context, void *data, size_t size)
{
	struct record record = *(struct record *)data;

	(void)context;
	if (size != sizeof(record))
		errx(1, "the object was built with another record");
	printf("task tid=%u pid=%u comm=%.16s", record.tid, record.pid, record.comm);
	record.of[IXSTAT_READS] = print_sizes("read_sizes", record.sizes[READ]);
	record.of[IXSTAT_WRITES] = print_sizes("write_sizes", record.sizes[WRITE]);
	for (int i = 0; i < NR_KEPT; i++)
		printf(" %s=%llu", keys[i], record.of[i]);
	putchar('\n');
	return 0;
}

int main(int argc, char **argv)
{
	struct bpf_program *program;
	struct bpf_object *object;
	struct ring_buffer *ended;

	if (argc != 2)
		errx(2, "usage: ebpf OBJECT");
	object = bpf_object__open(argv[1]);
	if (!object || bpf_object__load(object))
		err(1, "cannot load %s", argv[1]);
	ended = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "ended"), print_record,
				 NULL, NULL);
	if (!ended)
		err(1, "cannot map the ring buffer");
	bpf_object__for_each_program(program, object)
		if (!bpf_program__attach(program))
			err(1, "cannot attach %s", bpf_program__name(program));

	while (getchar() == '\n') {
		if (ring_buffer__consume(ended) < 0)
			err(1, "cannot read the ring buffer");
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}
