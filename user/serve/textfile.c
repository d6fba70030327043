// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "serve/textfile.h"
#include "text.h"
#include "util.h"

/* The collector runs as another user. No sync: after a crash the counts are void anyway. */
static int fill(int fd, const struct buffer *page)
{
	FILE *file = must(fdopen(fd, "w"));
	int error = fchmod(fd, 0644) || fwrite(page->data, 1, page->size, file) < page->size ? errno : 0;

	return fclose(file) && !error ? errno : error;
}

int textfile_write(const char *path, const struct buffer *page)
{
	char *draft = NULL;
	int fd, error;

	/* The collector reads only what ends in .prom. */
	say(&draft, "%s.XXXXXX", path);
	fd = mkostemp(draft, O_CLOEXEC);
	error = fd < 0 ? errno : fill(fd, page);
	if (!error && rename(draft, path))
		error = errno;
	if (error && fd >= 0)
		unlink(draft);
	free(draft);
	return error;
}
