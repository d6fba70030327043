// SPDX-License-Identifier: GPL-2.0-only
/*
 * A parallel job whose ranks have three behaviours, and change them half way.
 *
 *	spmd DIRECTORY STEPS [RANKS [irregular]]
 *
 * With RANKS it starts them itself. Without, it is one rank, and a launcher says which.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define CALLS_A_STEP	300
#define SLAB		4096L

static char buffer[SLAB];
static pthread_barrier_t *barrier;
static int rank, steps, log_fd, own_fd, mesh_fd;
static bool irregular;

static long check(long result)
{
	if (result < 0)
		err(EXIT_FAILURE, "rank %d", rank);
	return result;
}

static int create(const char *stem, int step)
{
	char path[64];

	snprintf(path, sizeof(path), "%s.%d.%d", stem, rank, step);
	return (int)check(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
}

static void put(int fd, long size)
{
	check(write(fd, buffer, irregular ? 1 + random() % size : size));
}

/* As Fortran writes them: a length, the data, and the length again. */
static void put_records(int fd, long size)
{
	for (int i = 0; i < CALLS_A_STEP; i++)
		put(fd, i % 3 == 1 ? size : 4);
}

static void gather(int step, bool late)
{
	int fd = create(late ? "result" : "state", step);

	put_records(fd, late ? 96 : 48);
	check(close(fd));
	put(log_fd, 40);
}

static void sweep(int step __attribute__((unused)), bool late)
{
	for (long i = 0; i < CALLS_A_STEP / 3; i++) {
		off_t offset = (rank + i % 10 * 64) * SLAB;

		check(pread(mesh_fd, buffer, 16, offset));
		check(pread(mesh_fd, buffer, late ? 256 : 1024, offset + 16));
		put(late ? own_fd : log_fd, 24);
	}
}

static void solve(int step, bool late)
{
	if (step == steps / 2) {
		check(close(own_fd));
		own_fd = create("field", step);
	}
	put_records(own_fd, late ? 80 : 32);
}

static void be_rank(void)
{
	void (*work)(int step, bool late) = rank % 8 == 0 ? gather : rank % 8 < 4 ? sweep : solve;

	/* On a real node, each rank has a CPU, and cannot keep ixstat from one. */
	check(setpriority(PRIO_PROCESS, 0, 19));
	srandom(rank + 1);
	log_fd = create("log", 0);
	own_fd = create("particles", 0);
	mesh_fd = (int)check(open("mesh", O_RDONLY));
	for (int step = 0; step < steps; step++) {
		work(step, step >= steps / 2);
		if (barrier)
			pthread_barrier_wait(barrier);
#ifdef WITH_MPI
		MPI_Barrier(MPI_COMM_WORLD);
#endif
	}
}

static int start_ranks(int count)
{
	pthread_barrierattr_t shared;
	int status, failed = 0;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	check(barrier == MAP_FAILED ? -1 : 0);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(barrier, &shared, count);
	for (rank = 0; rank < count; rank++) {
		if (!check(fork())) {
			be_rank();
			_exit(EXIT_SUCCESS);
		}
	}
	while (wait(&status) > 0)
		failed |= status;
	return !!failed;
}

static int number(const char *text)
{
	return text ? (int)strtol(text, NULL, 10) : 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(EXIT_FAILURE, "usage: spmd DIRECTORY STEPS [RANKS [irregular]]");
	check(chdir(argv[1]));
	steps = number(argv[2]);
	irregular = argc > 4;
	if (argc > 3)
		return start_ranks(number(argv[3]));
#ifdef WITH_MPI
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	be_rank();
	MPI_Finalize();
#else
	rank = number(getenv("SLURM_PROCID"));
	be_rank();
#endif
	return EXIT_SUCCESS;
}
