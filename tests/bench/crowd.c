// SPDX-License-Identifier: GPL-2.0-only
/* Starts so many idle threads, prints a line, and keeps them until its input ends. */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (argc != 2)
		errx(2, "usage: crowd THREADS");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 32 * 1024);
	for (int left = atoi(argv[1]); left > 0; left--) {
		errno = pthread_create(&thread, &attributes, sleep_on, NULL);
		if (errno)
			err(1, "cannot start a thread");
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
