/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a trace as its manual says, with none of the viewer's code, and unfolds every call. */
#ifndef SELFTEST_TRACE_H
#define SELFTEST_TRACE_H

#include "ixstat_trace.h"
#include "rows.h"

struct name {
	long kind, dev, inode, mode, size, length, serial, opening;
	char *fstype, *text, *layers;
};

/* Its result is the number of calls in it. */
#define OP_GAP	IXSTAT_NR_OPS

struct call {
	long thread, op, argument, result, began, took;
	const struct name *name, *other;	/* never NULL */
	long notes[IXSTAT_NR_NOTES];
};

struct calls {
	struct call *at;
	long count;
};

struct thread {
	long began, ended_at, creator, pid, tid, ppid, ending, status, exit_io_ns;
	char *comm;
	bool ended;
	struct counts counts;
	long gaps, lead, longest_gap, unseen[IXSTAT_NR_GAP_SUMS];
};

#define MAX_THREADS	4096

struct trace {
	int fd;
	long bytes, lost_calls, lost_records, missed, live, nr_threads;
	bool complete;
	long samples, sampled[IXSTAT_NR_SAMPLE_KINDS];	/* how many, and their weights */
	char *stacks;		/* all that its buffer of stacks has given */
	long stack_bytes;
	struct calls calls, faults;
	struct counts total;
	struct thread threads[MAX_THREADS];	/* by id */
	const struct name *names[IXSTAT_MAX_NAME + 1];
};

/* Returns the descriptor, or a negative errno. The buffer is 1 MiB unless it is given. */
int trace_request(struct ixstat_trace_request request);
struct trace *trace_adopt(int fd);

#define try_trace(...)	trace_request((struct ixstat_trace_request){ __VA_ARGS__ })
#define trace_open(...)	trace_adopt(try_trace(__VA_ARGS__))

void trace_join(struct trace *trace);

/* Returns 0 or a negative errno. */
int trace_mute(struct trace *trace, pid_t tid, unsigned int lead);
void trace_read(struct trace *trace);

/* Stops it, reads it to its end and closes it. */
void trace_finish(struct trace *trace);

/* Runs the statement that follows in a traced process, and reads the trace to its end. */
#define traced(trace)	for (; fork_traced(trace); _exit(0))
bool fork_traced(struct trace *trace);

/* Those with this op, whose name or other name ends in @tail. */
struct calls calls_on(const struct trace *trace, enum ixstat_op op, const char *tail);

/* The last thread to begin in that process. */
const struct thread *thread_of(const struct trace *trace, pid_t pid);

#endif
