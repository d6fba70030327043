/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Splits ixstat run in two, once its command has started. The first process stays small, and
 * only waits for the command. The second reads the trace and holds all the memory, so that
 * the kernel can kill it without costing the command its exit status.
 */
#ifndef IXSTAT_SUPERVISOR_H
#define IXSTAT_SUPERVISOR_H

#include "cmd/run/child.h"

/*
 * Returns only in the reader, with a socket to the supervisor. If no process can be started,
 * it returns -1, and the caller does both jobs. If the reader dies, a @gate fails.
 */
int supervisor_start(struct child *child, struct tracer *tracer, struct relay *relay, bool gate);

/* For the reader, in place of child_has_exited(). Empties the socket, which wakes it for each read. */
bool supervisor_saw_exit(int socket, struct child *child);

#endif
