// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times single operations, on a file in the current directory.
 *
 * For each line "OPERATION ROUNDS EACH NAME" on standard input, a new process
 * called NAME performs ROUNDS rounds of EACH operations, and prints the
 * nanoseconds of one operation in the median round. Rounds much shorter than a
 * timer tick keep the tick out of that figure.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FILE_NAME	"data"
#define MAX_ROUNDS	1000

#define check(condition) do { if (!(condition)) err(1, "%s", #condition); } while (0)

struct operation {
	const char *name;
	void (*perform)(void);
	void (*answer)(void);	/* as often, in a second process */
	int siblings;		/* sleeping threads that share the descriptors */
	bool lets_others_run;	/* otherwise SCHED_FIFO makes each switch predictable */
};

static int file, there[2], back[2];
static char page[4096];

static void ask_parent(void)
{
	getppid();
}

static void write_byte(void)
{
	check(pwrite(file, page, 1, 0) == 1);
}

static void read_page(void)
{
	check(pread(file, page, sizeof(page), 0) == sizeof(page));
}

static void write_vector(void)
{
	static const struct iovec parts[] = { { page, 16 }, { page + 16, 48 } };

	check(pwritev(file, parts, 2, 0) == 64);
}

static void stat_path(void)
{
	struct stat status;

	check(!stat(FILE_NAME, &status));
}

static void open_and_close(void)
{
	check(!close(open(FILE_NAME, O_RDONLY)));
}

static void yield(void)
{
	sched_yield();
}

static void serve_ball(void)
{
	check(write(there[1], page, 1) == 1);
	check(read(back[0], page, 1) == 1);
}

static void return_ball(void)
{
	check(read(there[0], page, 1) == 1);
	check(write(back[1], page, 1) == 1);
}

static pid_t start_child(void)
{
	pid_t child = fork();

	check(child >= 0);
	return child;
}

static void reap(pid_t child)
{
	int status;

	check(waitpid(child, &status, 0) == child);
	if (status)
		errx(1, "a child failed");
}

static void fork_and_exit(void)
{
	pid_t child = start_child();

	if (!child)
		_exit(0);
	reap(child);
}

static const struct operation operations[] = {
	{ .name = "getppid", .perform = ask_parent },
	{ .name = "write", .perform = write_byte },
	{ .name = "read", .perform = read_page },
	{ .name = "writev", .perform = write_vector },
	{ .name = "stat", .perform = stat_path },
	{ .name = "open", .perform = open_and_close },
	{ .name = "yield", .perform = yield, .answer = yield },
	{ .name = "pipe", .perform = serve_ball, .answer = return_ball },
	{ .name = "shared", .perform = write_byte, .siblings = 3 },
	{ .name = "fork", .perform = fork_and_exit, .lets_others_run = true },
	{}
};

static const struct operation *find_operation(const char *name)
{
	for (const struct operation *operation = operations; operation->name; operation++)
		if (!strcmp(operation->name, name))
			return operation;
	errx(2, "no such operation: %s", name);
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void repeat(void (*action)(void), int times)
{
	while (times--)
		action();
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

/* Besides the operations, this makes the same system calls whatever their number. */
static void work(const struct operation *operation, int rounds, int each, long *round_ns)
{
	const struct sched_param priority = { .sched_priority = 1 };
	pid_t partner = -1;
	pthread_t sibling;

	if (!operation->lets_others_run)
		check(!sched_setscheduler(0, SCHED_FIFO, &priority));
	for (int i = 0; i < operation->siblings; i++)
		check(!pthread_create(&sibling, NULL, sleep_on, NULL));
	if (operation->answer)
		partner = start_child();
	if (!partner) {
		repeat(operation->answer, rounds * each);
		return;
	}

	for (int i = 0; i < rounds; i++) {
		long start = now_ns();

		repeat(operation->perform, each);
		round_ns[i] = now_ns() - start;
	}
	if (partner > 0)
		reap(partner);
}

static int compare(const void *a, const void *b)
{
	const long *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static void obey(const char *request, long *round_ns)
{
	char operation[16], name[16];
	int rounds, each;
	pid_t worker;
	long median;

	if (sscanf(request, "%15s %d %d %15s", operation, &rounds, &each, name) != 4 ||
	    rounds < 1 || rounds > MAX_ROUNDS || each < 1)
		errx(2, "bad request: %s", request);

	worker = start_child();
	if (!worker) {
		check(!prctl(PR_SET_NAME, name));
		work(find_operation(operation), rounds, each, round_ns);
		_exit(0);
	}
	reap(worker);
	qsort(round_ns, rounds, sizeof(*round_ns), compare);
	median = round_ns[rounds / 2];
	printf("%.2f\n", (double)median / each);
	fflush(stdout);
}

int main(void)
{
	long *round_ns = mmap(NULL, MAX_ROUNDS * sizeof(long), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char request[128];

	check(round_ns != MAP_FAILED);
	check(!pipe(there) && !pipe(back));
	file = open(FILE_NAME, O_RDWR | O_CREAT, 0600);
	check(write(file, page, sizeof(page)) == sizeof(page));

	while (fgets(request, sizeof(request), stdin))
		obey(request, round_ns);
	return 0;
}
