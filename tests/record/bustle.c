// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts 1,000 threads. A tenth of them write and look for a file, in uneven
 * bursts several times a second; the rest wait on a futex. Prints a line, and keeps
 * them until its input ends.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS	1000

static sem_t never_posted;
static int file;

static void *live(void *number)
{
	static const char data[8192];
	unsigned int seed = (unsigned long)number;

	if (seed % 10)
		sem_wait(&never_posted);
	for (;;) {
		for (int calls = 1 + rand_r(&seed) % 4; calls; calls--)
			if (pwrite(file, data, 1 << rand_r(&seed) % 14, 0) < 0 || !access("/absent", F_OK))
				err(1, "cannot work");
		usleep(100000 + rand_r(&seed) % 400000);
	}
	return NULL;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	file = memfd_create("bustle", 0);
	sem_init(&never_posted, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 32 * 1024);
	for (long number = 0; number < THREADS; number++) {
		errno = pthread_create(&thread, &attributes, live, (void *)number);
		if (errno)
			err(1, "cannot start a thread");
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
