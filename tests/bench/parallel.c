// SPDX-License-Identifier: GPL-2.0-only
/*
 * parallel THREADS: each writes to a file of its own, on a CPU of its own. Prints the
 * nanoseconds that pass for each write of any of them, in the quickest round.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS	3
#define WRITES	50000

static pthread_barrier_t barrier;

static void *work(void *cpu)
{
	int file = memfd_create("data", 0);
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET((long)cpu, &own);
	if (sched_setaffinity(0, sizeof(own), &own))
		err(EXIT_FAILURE, "no CPU %ld", (long)cpu);
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&barrier);
		for (int i = 0; i < WRITES; i++)
			if (pwrite(file, "x", 1, 0) != 1)
				err(EXIT_FAILURE, "cannot write");
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	double least = 0;
	pthread_t thread;

	if (threads < 1 || pthread_barrier_init(&barrier, NULL, threads + 1))
		errx(EXIT_FAILURE, "usage: parallel THREADS");
	for (long cpu = 0; cpu < threads; cpu++)
		if (pthread_create(&thread, NULL, work, (void *)cpu))
			errx(EXIT_FAILURE, "cannot start a thread");
	for (int round = 0; round < ROUNDS; round++) {
		double took = -now_ns();

		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		took += now_ns();
		least = round && least < took ? least : took;
	}
	printf("%.1f\n", least / (double)(threads * WRITES));
	return EXIT_SUCCESS;
}
