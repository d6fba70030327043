// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/replay/confine.h"

static bool put_setting(const char *path, const char *text, int length)
{
	int fd = open(path, O_WRONLY);
	bool written = fd >= 0 && write(fd, text, length) == length;

	if (fd >= 0)
		close(fd);
	return written;
}

static bool keep_id(const char *map, unsigned int id)
{
	char line[32];

	return put_setting(map, line, sprintf(line, "%u %u 1", id, id));
}

static bool change_root(const char *path)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (!chroot(path))
		return true;
	return !unshare(CLONE_NEWUSER) && put_setting("/proc/self/setgroups", "deny", 4) &&
	       keep_id("/proc/self/uid_map", uid) && keep_id("/proc/self/gid_map", gid) && !chroot(path);
}

bool confine_can_chroot(void)
{
	pid_t pid = fork();
	int status;

	if (!pid)
		_exit(change_root("/") ? EXIT_SUCCESS : EXIT_FAILURE);
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

bool confine(int root, bool chroots)
{
	if (fchdir(root) || (chroots && !change_root(".")) || dup2(root, 0) < 0)
		return false;
	/* Not closefrom(), which aborts if it has neither this call nor /proc. */
	if (close_range(1, ~0U, 0))
		for (long fd = 1, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
			close((int)fd);
	return true;
}
