// SPDX-License-Identifier: GPL-2.0-only
/*
 * tenants DIRECTORY CGROUP...: a job of 25 threads in each cgroup. As under Slurm, it
 * starts as root. For each line of input, every thread runs and every job uses three
 * file systems, one of them the directory's; then a line is printed.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define THREADS		25
#define FIRST_UID	4400
#define USERS		20

static pthread_barrier_t *barrier;

static void use_files(void)
{
	if (!access("absent", F_OK) || access("/", F_OK) || access("/proc/self", F_OK))
		errx(1, "cannot work");
}

static void *live(void *is_first)
{
	for (;;) {
		pthread_barrier_wait(barrier);
		if (is_first)
			use_files();
		pthread_barrier_wait(barrier);
	}
	return NULL;
}

static void be_job(const char *cgroup, unsigned int id)
{
	int members = openat(open(cgroup, O_PATH), "cgroup.procs", O_WRONLY);
	pthread_attr_t attributes;
	pthread_t thread;

	if (write(members, "0", 1) != 1)
		err(1, "%s", cgroup);
	use_files();
	if (setgid(id) || setuid(id) || prctl(PR_SET_DUMPABLE, 1) || prctl(PR_SET_PDEATHSIG, SIGKILL))
		err(1, "cannot become user %u", id);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 32 * 1024);
	for (int i = 1; i < THREADS; i++)
		if (pthread_create(&thread, &attributes, live, NULL))
			errx(1, "cannot start a thread");
	live(&thread);
}

int main(int argc, char **argv)
{
	pthread_barrierattr_t shared;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (argc < 3 || chdir(argv[1]))
		errx(2, "usage: tenants DIRECTORY CGROUP...");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(barrier, &shared, 1 + (argc - 2) * THREADS);
	for (int i = 2; i < argc; i++)
		if (!fork())
			be_job(argv[i], FIRST_UID + i % USERS);
	while (getchar() != EOF) {
		pthread_barrier_wait(barrier);
		pthread_barrier_wait(barrier);
		puts("done");
		fflush(stdout);
	}
	return 0;
}
