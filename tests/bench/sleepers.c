// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts so many threads, which sleep in pause() or on a futex. With "busy", a
 * tenth of them work instead, and the rest sleep on the futex. Prints a line,
 * and keeps them until its input ends.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static sem_t never_posted;
static int file;

static void *sleep_on(void *semaphore)
{
	if (semaphore)
		sem_wait(semaphore);
	else
		pause();
	return NULL;
}

/* Writes and looks for a file, in uneven bursts several times a second. */
static void *work(void *number)
{
	static const char data[8192];
	unsigned int seed = (unsigned long)number;

	for (;;) {
		for (int calls = 1 + rand_r(&seed) % 4; calls; calls--)
			if (pwrite(file, data, 1 << rand_r(&seed) % 14, 0) < 0 || !access("/absent", F_OK))
				err(1, "cannot work");
		usleep(100000 + rand_r(&seed) % 400000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;
	bool busy;

	if (argc != 3)
		errx(2, "usage: sleepers THREADS pause|futex|busy");
	busy = !strcmp(argv[2], "busy");
	if (busy)
		file = memfd_create("busy", 0);
	sem_init(&never_posted, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 32 * 1024);
	for (long number = 0; number < atol(argv[1]); number++) {
		if (busy && number % 10 == 0)
			errno = pthread_create(&thread, &attributes, work, (void *)number);
		else
			errno = pthread_create(&thread, &attributes, sleep_on,
					       strcmp(argv[2], "pause") ? &never_posted : NULL);
		if (errno)
			err(1, "cannot start a thread");
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
