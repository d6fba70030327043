/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes the signals that are sent to ixstat, so that each reaches the command once. */
#ifndef IXSTAT_RELAY_H
#define IXSTAT_RELAY_H

#include <signal.h>
#include <stdbool.h>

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

#endif
