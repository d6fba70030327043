// SPDX-License-Identifier: GPL-2.0-only
/*
 * For each finding, a program that has the fault and one that took the advice.
 * They work in the current directory.
 *
 *   pairs NAME prepare|bad|fixed COUNT SIZE [CGROUP.PROCS]
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pairs.h"

static const struct pair *find(const struct pair *pair, const char *name)
{
	while (pair->name && strcmp(pair->name, name) != 0)
		pair++;
	return pair->name ? pair : NULL;
}

int main(int argc, char **argv)
{
	const struct pair *pair;
	struct job job;

	/* It is also the command that path-trawl looks for. */
	if (argc == 1)
		return 0;
	pair = find(file_pairs, argv[1]) ?: find(thread_pairs, argv[1]);
	if (!pair || argc < 5)
		errx(2, "usage: pairs NAME prepare|bad|fixed COUNT SIZE [CGROUP.PROCS]");
	require(argc == 5 || write(open(argv[5], O_WRONLY | O_CLOEXEC), "0", 1) == 1);
	job = (struct job){
		.fixed = !strcmp(argv[2], "fixed"),
		.count = strtoul(argv[3], NULL, 10),
		.size = strtoul(argv[4], NULL, 10),
	};
	if (strcmp(argv[2], "prepare") != 0)
		pair->run(&job);
	else if (pair->prepare)
		pair->prepare(&job);
	return 0;
}
