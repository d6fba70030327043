// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts so many threads, which sleep in pause() or on a futex. Prints a line,
 * and keeps them until its input ends.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *sleep_on(void *semaphore)
{
	if (semaphore)
		sem_wait(semaphore);
	else
		pause();
	return NULL;
}

int main(int argc, char **argv)
{
	static sem_t never_posted;
	pthread_attr_t attributes;
	pthread_t thread;

	if (argc != 3)
		errx(2, "usage: crowd THREADS pause|futex");
	sem_init(&never_posted, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 32 * 1024);
	for (int left = atoi(argv[1]); left > 0; left--) {
		errno = pthread_create(&thread, &attributes, sleep_on,
				       strcmp(argv[2], "futex") ? NULL : &never_posted);
		if (errno)
			err(1, "cannot start a thread");
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
