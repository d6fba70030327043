// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/findings/findings.h"
#include "cmd/run/run.h"
#include "profile/words.h"

/* A message is this, or the command's status. */
#define STILL_RUNNING	(-1)

static void wait_for_signals(const struct relay *relay, pid_t receiver, int timeout_ms)
{
	struct pollfd signals = { .fd = relay->fd, .events = POLLIN };

	if (poll(&signals, 1, timeout_ms) > 0)
		relay_pass(relay, receiver);
}

static bool send_message(int socket, int message, int flags)
{
	return send(socket, &message, sizeof(message), MSG_NOSIGNAL | flags) > 0;
}

/* SIGINT and SIGTERM mean that a user has cut the report short. */
static bool was_killed(int status)
{
	return WIFSIGNALED(status) && WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGTERM;
}

/* The reader reads only when it is told to, so that stopping ixstat stops all of it. */
static _Noreturn void supervise(struct child *child, struct relay *relay, int socket, pid_t reader,
				bool gate)
{
	int status = 0;
	bool sent;

	while (!child_has_exited(child)) {
		send_message(socket, STILL_RUNNING, MSG_DONTWAIT);
		wait_for_signals(relay, child->pid, TRACER_POLL_MS);
	}
	/* What has come by now was meant for the command. */
	relay_pass(relay, 0);
	sent = send_message(socket, child->status, 0);
	while (!waitpid(reader, &status, WNOHANG))
		wait_for_signals(relay, reader, -1);
	relay_close(relay);

	if (!sent || was_killed(status)) {
		warnx("there is no report: the reader of the trace ended early (%s)%s",
		      status_words(status).text,
		      WTERMSIG(status) == SIGKILL ? ", as it does first when memory runs out" : "");
		status = W_EXITCODE(gate ? EXIT_FAILURE : EXIT_SUCCESS, 0);
	}
	exit_as(child->status ?: status);
}

static void become_reader(struct relay *relay, pid_t supervisor)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != supervisor)
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NAME, READER_COMM);
	close(relay->witness);
	relay->witness = -1;
}

int supervisor_start(struct child *child, struct tracer *tracer, struct relay *relay, bool gate)
{
	pid_t supervisor = getpid(), reader;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -1;
	fflush(NULL);
	reader = fork();
	if (reader > 0) {
		close(ends[1]);
		/* The buffer must go when the reader does. */
		tracer_close(tracer);
		supervise(child, relay, ends[0], reader, gate);
	}
	close(ends[0]);
	if (reader < 0) {
		close(ends[1]);
		return -1;
	}
	become_reader(relay, supervisor);
	return ends[1];
}

bool supervisor_saw_exit(int socket, struct child *child)
{
	int message;

	while (!child->exited && recv(socket, &message, sizeof(message), MSG_DONTWAIT) > 0) {
		child->exited = message != STILL_RUNNING;
		child->status = message;
	}
	return child->exited;
}
