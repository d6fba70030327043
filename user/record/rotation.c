// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/intern.h"
#include "lib/text.h"
#include "lib/util.h"
#include "record/reader.h"
#include "record/rotation.h"
#include "record/writer.h"

static const char *name_of(const char *path, unsigned int age)
{
	return age ? intern_printf("%s.%u", path, age) : path;
}

static bool is_taken(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return false;
	/* A crash can leave a new file empty. */
	if (!S_ISREG(status.st_mode) ||
	    (status.st_size && recording_kind_of(path) != RECORDING_OF_NODE))
		errx(EXIT_FAILURE, "will not rotate %s: it is not a node's recording",
		     quoted_path(path));
	refuse_if_being_written(path);
	return true;
}

void rotate(const char *path, unsigned int keep)
{
	unsigned int first_free = keep;

	for (unsigned int age = keep + 1; age--;)
		if (!is_taken(name_of(path, age)))
			first_free = age;
	for (unsigned int age = first_free; age; age--)
		if (rename(name_of(path, age - 1), name_of(path, age)) && errno != ENOENT)
			err(EXIT_FAILURE, "cannot rotate %s", quoted_path(name_of(path, age - 1)));
}
