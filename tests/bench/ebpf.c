// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches the eBPF peer until standard input ends. Answers each line of input
 * with the CPUs, the mounts and the tasks that have ended since the last, as
 * /dev/iostat would print them, and then an empty line.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "ebpf.h"

#define MINOR_BITS	20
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

static void print_counters(const __u64 *of)
{
	for (int i = 0; i < NR_KEPT; i++)
		printf(" %s=%llu", keys[i], of[i]);
	putchar('\n');
}

static void print_counts(struct counts counts)
{
	counts.of[IXSTAT_READS] = print_sizes("read_sizes", counts.sizes[READ]);
	counts.of[IXSTAT_WRITES] = print_sizes("write_sizes", counts.sizes[WRITE]);
	print_counters(counts.of);
}

static int print_task(void *context, void *data, size_t size)
{
	const struct exit_record *task = data;

	(void)context;
	if (size != sizeof(*task))
		errx(1, "the object was built with another record");
	printf("task tid=%u pid=%u comm=%.16s", task->tid, task->pid, task->comm);
	print_counts(task->counts);
	return 0;
}

/* Returns a value for each CPU, which the caller frees. */
static void *read_per_cpu(struct bpf_object *object, const char *map, __u32 index, size_t size)
{
	void *values = calloc(libbpf_num_possible_cpus(), size);

	if (!values ||
	    bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(object, map), &index, values))
		err(1, "cannot read %s", map);
	return values;
}

static void print_cpus(struct bpf_object *object)
{
	struct cpu *cpus = read_per_cpu(object, "cpus", 0, sizeof(*cpus));

	for (int i = 0; i < libbpf_num_possible_cpus(); i++) {
		printf("cpu cpu=%d", i);
		print_counters(cpus[i].of);
	}
	free(cpus);
}

/* A line for each CPU's share. */
static void print_mounts(struct bpf_object *object)
{
	int places = bpf_object__find_map_fd_by_name(object, "mount_places");
	struct mount_key key, *previous = NULL;
	__u32 place;

	for (; !bpf_map_get_next_key(places, previous, &key); previous = &key) {
		struct counts *shares;

		if (bpf_map_lookup_elem(places, &key, &place))
			err(1, "cannot find a mount");
		shares = read_per_cpu(object, "mounts", place, sizeof(*shares));
		for (int i = 0; i < libbpf_num_possible_cpus(); i++) {
			printf("mount cgroup=%llu dev=%llu:%llu", key.cgroup,
			       key.dev >> MINOR_BITS, key.dev % (1 << MINOR_BITS));
			print_counts(shares[i]);
		}
		free(shares);
	}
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
	ended = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "ended"), print_task,
				 NULL, NULL);
	if (!ended)
		err(1, "cannot map the ring buffer");
	bpf_object__for_each_program(program, object)
		if (!bpf_program__attach(program))
			err(1, "cannot attach %s", bpf_program__name(program));

	while (getchar() == '\n') {
		if (ring_buffer__consume(ended) < 0)
			err(1, "cannot read the ring buffer");
		print_cpus(object);
		print_mounts(object);
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}
