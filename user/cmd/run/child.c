// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/run/run.h"
#include "lib/text.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define DEFAULT_PATH	"/usr/local/bin:/usr/bin:/bin"

/* Why a child did not get as far as its command. */
struct start_error {
	int join_error, exec_error;
};

/* Keeps what ixstat opens off the standard descriptors that it has closed. */
static void reserve_streams(void)
{
	int fd;

	do {
		fd = open(_PATH_DEVNULL, O_RDWR | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static _Noreturn void refuse_command(const char *name, int error)
{
	if (error == ENOENT && !strchr(name, '/'))
		errx(EXIT_NOT_FOUND, "%s: command not found", quoted_path(name));
	errx(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "%s: %s", quoted_path(name),
	     strerror(error));
}

/* Returns 0 or a negative errno. A shell passes over directories. */
static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) || S_ISDIR(status.st_mode))
		return -ENOENT;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) ? -EACCES : 0;
}

/* This is done before the trace starts, which would blame the command for the misses. */
static char *search_path(const char *name)
{
	const char *directory = getenv("PATH") ?: DEFAULT_PATH;
	int worst = ENOENT;

	do {
		int length = (int)strcspn(directory, ":"), error;
		char *path = NULL;

		say(&path, "%.*s/%s", length ?: 1, length ? directory : ".", name);
		error = -check_program(path);
		if (!error)
			return path;
		worst = error == ENOENT ? worst : error;
		free(path);
		directory += length;
	} while (*directory++);
	refuse_command(name, worst);
}

void child_find(struct child *child, char *const *command)
{
	*child = (struct child){ .command = command };
	child->program = strchr(*command, '/') ? must(strdup(*command)) : search_path(*command);
}

static _Noreturn void become_command(const struct child *child, const struct tracer *tracer,
				     const struct relay *relay, int error_pipe)
{
	struct start_error failure = {};

	relay_undo(relay);
	failure.join_error = tracer_join(tracer);
	if (!failure.join_error) {
		/* Unlike execv(), it hands a script with no #! to the shell. */
		execvp(child->program, child->command);
		failure.exec_error = errno;
	}
	_exit(write(error_pipe, &failure, sizeof(failure)) > 0 ? EXIT_CANNOT_RUN : EXIT_FAILURE);
}

/* Otherwise a pipe would stay open after the command closes it. Ours all have FD_CLOEXEC. */
static void close_inherited(void)
{
	DIR *descriptors = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!descriptors)
		return;
	while ((entry = readdir(descriptors))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != STDERR_FILENO && !fcntl(fd, F_GETFD))
			close(fd);
	}
	closedir(descriptors);
	reserve_streams();
}

void child_start(struct child *child, const struct tracer *tracer, const struct relay *relay)
{
	struct start_error failure = {};
	int error_pipe[2];

	if (pipe2(error_pipe, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot make a pipe");
	child->pid = fork();
	if (child->pid < 0)
		err(EXIT_FAILURE, "cannot start %s", quoted_path(*child->command));
	if (!child->pid)
		become_command(child, tracer, relay, error_pipe[1]);

	close(error_pipe[1]);
	if (read(error_pipe[0], &failure, sizeof(failure)) > 0)
		waitpid(child->pid, NULL, 0);
	close(error_pipe[0]);
	if (failure.join_error)
		errx(EXIT_FAILURE, "cannot trace %s: %s", quoted_path(*child->command),
		     failure.join_error == EUSERS ? "too many traces follow it already" :
						   strerror(failure.join_error));
	if (failure.exec_error)
		refuse_command(*child->command, failure.exec_error);
	free(child->program);
	close_inherited();
}

bool child_has_exited(struct child *child)
{
	if (!child->exited)
		child->exited = waitpid(child->pid, &child->status, WNOHANG) == child->pid;
	return child->exited;
}

void exit_as(int status)
{
	sigset_t fatal;

	if (WIFEXITED(status))
		exit(WEXITSTATUS(status));
	/* Our core would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(WTERMSIG(status));
	exit(128 + WTERMSIG(status));
}
