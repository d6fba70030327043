// SPDX-License-Identifier: GPL-2.0-only
/*
 * AddressSanitizer takes locks as a thread starts and ends, and unlike the C library it does
 * not free them in a child, which then hangs. So no fork may meet a start, and no thread ends.
 */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "wrap.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct start {
	void *(*routine)(void *argument);
	void *argument;
	sem_t done;
};

static void *run_and_stay(void *given)
{
	struct start start = *(struct start *)given;

	sem_post(&((struct start *)given)->done);
	start.routine(start.argument);
	for (;;)
		pause();
	return NULL;
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
	void *(*routine)(void *), void *argument)
{
	struct start start = { .routine = routine, .argument = argument };
	int error;

	sem_init(&start.done, 0, 0);
	pthread_mutex_lock(&lock);
	error = __real_pthread_create(thread, attributes, run_and_stay, &start);
	while (!error && sem_wait(&start.done))
		;
	pthread_mutex_unlock(&lock);
	return error;
}

WRAP(pid_t, fork, void)
{
	pid_t pid;

	pthread_mutex_lock(&lock);
	pid = __real_fork();
	pthread_mutex_unlock(&lock);
	return pid;
}
