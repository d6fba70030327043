// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/serve/textfile.h"
#include "lib/text.h"
#include "lib/util.h"

/* The collector runs as another user, and may read it through the group of its directory. */
static mode_t share_with_group(int fd, const char *path)
{
	struct stat directory, file;
	bool shared = !stat(dirname(strdupa(path)), &directory) && !fstat(fd, &file) &&
		      (file.st_gid == directory.st_gid || !fchown(fd, (uid_t)-1, directory.st_gid));

	return shared ? 0640 : 0600;
}

/* It needs no sync, because the counts start again after a crash. */
static int fill(int fd, const char *path, const struct buffer *text)
{
	FILE *file = must(fdopen(fd, "w"));
	int error = fchmod(fd, share_with_group(fd, path)) ||
		    fwrite(text->data, 1, text->size, file) < text->size ? errno : 0;

	return fclose(file) && !error ? errno : error;
}

int textfile_write(const char *path, const struct buffer *text)
{
	char *temporary = NULL;
	int fd, error;

	/* The collector reads only what ends in .prom. */
	say(&temporary, "%s.XXXXXX", path);
	fd = mkostemp(temporary, O_CLOEXEC);
	error = fd < 0 ? errno : fill(fd, path, text);
	if (!error && rename(temporary, path))
		error = errno;
	if (error && fd >= 0)
		unlink(temporary);
	free(temporary);
	return error;
}
