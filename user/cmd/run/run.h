/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of ixstat run that follow a command. See outcome.h for the report. */
#ifndef IXSTAT_RUN_RUN_H
#define IXSTAT_RUN_RUN_H

#include <signal.h>

#include "cmd/run/outcome.h"
#include "source/describe.h"
#include "source/tracer.h"
#include "trace/leads/threads.h"
#include "unwind/namer.h"

/* settings.c: the command line. */

struct run_settings {
	/* One of these. */
	char **command;
	uint64_t pid;
	const char *job;
	const char *file;

	uint64_t duration_ns;	/* 0: no limit */
	uint64_t linger_ns;
	uint64_t buffer_bytes;	/* 0: as suits the number of ranks */
	uint64_t max_rows;
	uint64_t fail_on;
	const char *output, *config, *record;
	bool json, events, all, force, leads, no_stacks, runtime_frames;
	bool quiet;	/* one of many ranks, whose report nobody has asked for */
	struct thresholds thresholds;
	struct launch launch;
	struct outcome_style style;
};

/* Exits after --help, and on bad usage. */
void run_settings_parse(struct run_settings *settings, int argc, char **argv);

/* relay.c: takes the signals that are sent to ixstat, so that each reaches the command once. */

struct relay {
	int fd;		/* readable when a signal has come, or a child has exited */
	int witness;	/* a socket to it, or -1 */
	pid_t witness_pid;
	sigset_t mask;	/* as they were */
	struct sigaction on_child;
};

void relay_open(struct relay *relay, bool has_command);

/* For the command, before its exec. */
void relay_undo(const struct relay *relay);

/*
 * Passes what has come on to @command, unless that is 0. Never waits for one.
 * Returns whether any signal asks ixstat to stop, as SIGINT and SIGTERM do.
 */
bool relay_pass(const struct relay *relay, pid_t command);

/* From here on, SIGINT and SIGTERM act on ixstat itself. */
void relay_close(struct relay *relay);

/* child.c: runs a command as if ixstat were not there. */

struct child {
	char *const *command;
	char *program;
	pid_t pid;
	bool exited;
	int status;	/* as wait() gives it */
};

/* These exit as a shell does if the command cannot be run. */
void child_find(struct child *child, char *const *command);
void child_start(struct child *child, const struct tracer *tracer, const struct relay *relay);

/* Never waits. */
bool child_has_exited(struct child *child);

/* Ends this process with the exit code or the signal in @status. */
_Noreturn void exit_as(int status);

/*
 * supervisor.c: splits ixstat run in two, once its command has started. The first process
 * stays small, and only waits for the command. The second reads the trace and holds all the
 * memory, so that the kernel can kill it without costing the command its exit status.
 */

/*
 * Returns only in the reader, with a socket to the supervisor. If no process can be started,
 * it returns -1, and the caller does both jobs. If the reader dies, a @gate fails.
 */
int supervisor_start(struct child *child, struct tracer *tracer, struct relay *relay, bool gate);

/* For the reader, in place of child_has_exited(). Empties the socket, which wakes it for each read. */
bool supervisor_saw_exit(int socket, struct child *child);

/* target.c: a process or a job that is running already. Failures exit with a message. */

struct target {
	const char *job;	/* its full name, or NULL for a process */
	uint32_t pid;		/* of a job, any one */
	uint32_t cgroup_depth;	/* of a job's top cgroup */
	int fd;			/* readable once that process has exited */
};

void target_find_process(struct target *target, uint32_t pid);

/* By any name that --job takes in the views. */
void target_find_job(struct target *target, const char *name);

/* Never waits. A job has ended when none of its processes is left. */
bool target_has_ended(struct target *target);

/* stacks.c: what naming needs from the command, and from the module. */

/* For --runtime-frames. Sets the variables that make Java and Python write perf maps. */
void stacks_ask_runtimes(void);

/* Gives the namer what the module has. Returns false if it could not take all. */
bool stacks_forward(struct namer *namer, const struct tracer *tracer);

/* muting.c: for --leads, mutes all but one of the threads that repeat one loop. */

/* Call it after each read of the trace. */
void muting_update(struct thread_table *threads, const struct tracer *tracer);

/* events.c: for --events, prints a line for each event, and passes it on. */

struct event_printer {
	struct trace_filter filter;
	FILE *file;
	bool json;
	bool started;
	uint64_t zero_ns;
};

void event_printer_init(struct event_printer *printer, struct trace_sink *next, FILE *file,
			bool json);

#endif
