// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programs with the faults that ixstat exposes. All but solver run until they are killed.
 *
 *   culprit logger|herd|shootdown|solver
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define HERD_SIZE	64

static void start_thread(void *(*function)(void *), long argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, (void *)argument))
		errx(1, "cannot start a thread");
}

/* Writes its log a byte at a time. */
static void logger(void)
{
	FILE *log = fdopen(open(getenv("TMPDIR") ?: "/tmp", O_TMPFILE | O_WRONLY, 0600), "w");

	if (!log)
		err(1, "cannot create a log");
	setbuf(log, NULL);
	for (;; usleep(10000)) {
		rewind(log);
		for (int line = 0; line < 10; line++)
			for (const char *c = "step 1234: residual 1.0e-06, all is well\n"; *c; c++)
				fputc(*c, log);
	}
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static int items;

static void *take_items(void *unused __attribute__((unused)))
{
	pthread_mutex_lock(&lock);
	for (;; items--)
		while (!items)
			pthread_cond_wait(&arrived, &lock);
	return NULL;
}

/* Wakes every worker for one item. */
static void herd(void)
{
	for (int i = 0; i < HERD_SIZE; i++)
		start_thread(take_items, 0);
	for (;; usleep(20000)) {
		pthread_mutex_lock(&lock);
		items++;
		pthread_cond_broadcast(&arrived);
		pthread_mutex_unlock(&lock);
	}
}

static void run_on(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %ld", cpu);
}

static void *compute(void *cpu)
{
	run_on((long)cpu);
	for (;;)
		__builtin_ia32_pause();
	return NULL;
}

/* Gives a page back and takes it again, while its other threads run elsewhere. */
static void shootdown(void)
{
	size_t size = getpagesize();
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	start_thread(compute, 2);
	start_thread(compute, 3);
	run_on(1);
	for (;; usleep(5000))
		for (int i = 0; i < 100; i++) {
			*page = 1;
			madvise(page, size, MADV_DONTNEED);
		}
}

/* Looks for its settings at every step, and saves each result on its own. */
static void solve(void)
{
	int results = open("results.dat", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	for (int step = 0; step < 2000; step++) {
		double residual = 1.0 / (step + 1);

		if (!access("solver.conf", R_OK))
			errx(1, "settings are not supported");
		for (int cell = 0; cell < 20; cell++)
			if (write(results, &residual, sizeof(residual)) < 0)
				err(1, "results.dat");
	}
	exit(0);
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";

	prctl(PR_SET_NAME, name);
	if (!strcmp(name, "logger"))
		logger();
	if (!strcmp(name, "herd"))
		herd();
	if (!strcmp(name, "shootdown"))
		shootdown();
	if (!strcmp(name, "solver"))
		solve();
	errx(2, "usage: culprit logger|herd|shootdown|solver");
}
