/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a command as if ixstat were not there. */
#ifndef IXSTAT_CHILD_H
#define IXSTAT_CHILD_H

#include <stdbool.h>

#include "cmd/run/relay.h"
#include "source/tracer.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127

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

#endif
