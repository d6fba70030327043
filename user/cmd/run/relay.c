// SPDX-License-Identifier: GPL-2.0-only
/*
 * A signal to our process group, such as Ctrl-C, has reached the command already, but
 * one to ixstat alone has not, and the two look alike. So an idle process waits in the
 * group as a witness: if it got the signal too, so did the command.
 */
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/run/run.h"

/* A scheduler signals a job's processes one after another. */
#define WITNESS_WAIT_NS	(50 * 1000 * 1000)

static bool asks_for_end(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* Job control and faults must still act on ixstat itself. */
static void fill_relayed(sigset_t *set)
{
	static const int own[] = {
		SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS,
	};

	sigfillset(set);
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		sigdelset(set, own[i]);
}

static _Noreturn void run_witness(int socket)
{
	const struct timespec timeout = { .tv_nsec = WITNESS_WAIT_NS };
	sigset_t set;
	char byte;

	/* Not "ixstat", or whoever signals that by name would signal both. */
	prctl(PR_SET_NAME, "signal-witness");
	sigfillset(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	dup2(socket, 0);
	closefrom(1);
	while (read(0, &byte, 1) == 1) {
		sigemptyset(&set);
		sigaddset(&set, byte);
		byte = (char)(sigtimedwait(&set, NULL, &timeout) > 0);
		if (write(0, &byte, 1) != 1)
			break;
	}
	_exit(EXIT_SUCCESS);
}

static void start_witness(struct relay *relay)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		err(EXIT_FAILURE, "cannot make a socket");
	relay->witness_pid = fork();
	if (relay->witness_pid < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (!relay->witness_pid)
		run_witness(ends[1]);
	close(ends[1]);
	relay->witness = ends[0];
}

static bool was_witnessed(const struct relay *relay, int number)
{
	char byte = (char)number;

	return send(relay->witness, &byte, 1, MSG_NOSIGNAL) == 1 &&
	       recv(relay->witness, &byte, 1, 0) == 1 && byte;
}

void relay_open(struct relay *relay, bool has_command)
{
	sigset_t relayed;

	*relay = (struct relay){ .witness = -1 };
	fill_relayed(&relayed);
	sigprocmask(SIG_BLOCK, &relayed, &relay->mask);
	/* If it were ignored, the command's status would be thrown away. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &relay->on_child);
	relay->fd = signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK);
	if (relay->fd < 0)
		err(EXIT_FAILURE, "cannot wait for signals");
	if (has_command)
		start_witness(relay);
}

void relay_undo(const struct relay *relay)
{
	sigaction(SIGCHLD, &relay->on_child, NULL);
	sigprocmask(SIG_SETMASK, &relay->mask, NULL);
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* SIGPIPE and SIGXFSZ for our own writes come with our own pid as the sender. */
static bool is_for_command(const struct relay *relay, const struct signalfd_siginfo *signal,
			   pid_t command)
{
	pid_t sender = (pid_t)signal->ssi_pid;

	if (signal->ssi_signo == SIGCHLD || signal->ssi_signo == SIGXCPU || sender == getpid())
		return false;
	if (was_witnessed(relay, (int)signal->ssi_signo) && getpgid(command) == getpgrp())
		return false;
	return sender != command;
}

bool relay_pass(const struct relay *relay, pid_t command)
{
	struct signalfd_siginfo signal;
	bool end = false;

	while (read(relay->fd, &signal, sizeof(signal)) > 0) {
		int number = (int)signal.ssi_signo;

		/* As under nohup. */
		end |= asks_for_end(number) && (number != SIGHUP || !is_ignored(number));
		if (command && is_for_command(relay, &signal, command))
			kill(command, number);
	}
	return end;
}

void relay_close(struct relay *relay)
{
	sigset_t ends;

	if (relay->witness >= 0) {
		kill(relay->witness_pid, SIGKILL);
		waitpid(relay->witness_pid, NULL, 0);
		close(relay->witness);
	}
	relay_pass(relay, 0);
	close(relay->fd);
	sigemptyset(&ends);
	sigaddset(&ends, SIGINT);
	sigaddset(&ends, SIGTERM);
	sigprocmask(SIG_UNBLOCK, &ends, NULL);
}
