// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cmd/replay/calls.h"
#include "cmd/replay/workers.h"
#include "lib/clock.h"

#define STACK_SIZE	(256 << 10)
/* A sleeper looks this often whether the replay has been stopped. */
#define NAP_NS		(NS_PER_SECOND / 4)
/* A sleep that is shorter would overshoot by more than it is worth. */
#define SHORTEST_SLEEP	50000
#define CALLS_A_REPORT	1024
/* If buffers of their own would take more, workers read into the same one. */
#define OWN_BUFFERS	(1ULL << 30)

static struct {
	const struct plan *plan;
	struct board *board;
	struct tools tools;	/* that each thread starts from */
	uint64_t overhead_ns;
	bool fast;
} stage;

struct self {
	const struct worker *worker;
	struct tools tools;
	struct score scores[IXSTAT_NR_OPS];
	uint64_t imitated, omitted, differed, unreported;
};

static _Noreturn void give_up(const char *problem)
{
	board_stop(stage.board, problem, errno);
	_exit(EXIT_FAILURE);
}

static void check_stop(void)
{
	if (unlikely(atomic_load_explicit(&stage.board->problem, memory_order_relaxed)))
		_exit(EXIT_FAILURE);
}

static void *memory(size_t size, int flags)
{
	void *address = mmap(NULL, size ?: 1, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);

	if (address == MAP_FAILED)
		give_up("cannot get memory");
	return address;
}

static void await(const struct step *step)
{
	struct lane *lane = &stage.board->lanes[step->worker->index];
	unsigned int done;

	while ((done = atomic_load(&lane->done)) < step->serial) {
		atomic_fetch_add(&lane->sleepers, 1);
		syscall(SYS_futex, &lane->done, FUTEX_WAIT, done, &(struct timespec){ 0, NAP_NS });
		atomic_fetch_sub(&lane->sleepers, 1);
		check_stop();
	}
}

static void announce(const struct step *step)
{
	struct lane *lane = &stage.board->lanes[step->worker->index];

	if (!step->awaited)
		return;
	atomic_store(&lane->done, step->serial);
	if (atomic_load(&lane->sleepers))
		syscall(SYS_futex, &lane->done, FUTEX_WAKE, INT32_MAX);
}

static void keep_pace(const struct step *step, uint64_t n)
{
	uint64_t due_ns, now_ns;

	if (stage.fast)
		return;
	due_ns = step->began_ns - min_u64(step->began_ns, stage.plan->began_ns);
	if (n)
		due_ns += (__uint128_t)(step->ended_ns - step->began_ns) * n / step->count;
	while (now_ns = monotonic_ns() - stage.board->began_ns, now_ns + SHORTEST_SLEEP < due_ns) {
		nanosleep(&(struct timespec){ 0, (long)min_u64(due_ns - now_ns, NAP_NS) }, NULL);
		check_stop();
	}
}

static void add_shared(uint64_t *sum, uint64_t more)
{
	if (more)
		__atomic_fetch_add(sum, more, __ATOMIC_RELAXED);
}

static void note_difference(struct self *self, const struct step *step, const struct act *act,
			    int64_t result)
{
	struct board *board = stage.board;
	unsigned int at;

	self->differed++;
	if (board->nr_differences >= MAX_DIFFERENCES)
		return;
	at = atomic_fetch_add(&board->nr_differences, 1);
	if (at < MAX_DIFFERENCES)
		board->differences[at] = (struct difference){ step, act, result };
}

/* A call that was not timed, or is not made in the same way, has no time to compare. */
static void score(struct self *self, const struct step *step, const struct act *act, int64_t result,
		  uint64_t n)
{
	struct score *sum = &self->scores[act->op];

	if (act->manner == IMITATE) {
		self->imitated++;
		return;
	}
	sum->calls++;
	if (act->took_ns && act->op != IXSTAT_OP_EXEC) {
		sum->ns += self->tools.took_ns - min_u64(self->tools.took_ns, stage.overhead_ns);
		sum->recorded_ns += n ? 0 : act->took_ns;
	}
	if (unlikely(!calls_agree(act, result)))
		note_difference(self, step, act, result);
}

static void do_round(struct self *self, const struct step *step, uint64_t n)
{
	int64_t copied = step->kind == STEP_COPY ? calls_copy(&self->tools, step, n) : 0;

	for (const struct act *act = step->acts; act < step->acts + step->nr_acts; act++) {
		if (step->kind == STEP_COPY)
			score(self, step, act, copied, n);
		else if (act->manner != OMIT)
			score(self, step, act, calls_perform(&self->tools, step, act, n), n);
		else if (act->op == IXSTAT_OP_EXEC)
			prctl(PR_SET_NAME, self->worker->comm);
		self->omitted += act->manner == OMIT;
	}
	self->unreported += step->nr_acts;
	if (self->unreported >= CALLS_A_REPORT) {
		add_shared(&stage.board->calls_done, self->unreported);
		self->unreported = 0;
	}
}

static void report(const struct self *self)
{
	struct board *board = stage.board;

	for (int op = 0; op < IXSTAT_NR_OPS; op++) {
		add_shared(&board->scores[op].calls, self->scores[op].calls);
		add_shared(&board->scores[op].ns, self->scores[op].ns);
		add_shared(&board->scores[op].recorded_ns, self->scores[op].recorded_ns);
	}
	add_shared(&board->imitated, self->imitated);
	add_shared(&board->omitted, self->omitted);
	add_shared(&board->differed, self->differed);
	add_shared(&board->calls_done, self->unreported);
}

static bool has_own_buffer(const struct worker *worker)
{
	return worker->largest_read && !stage.tools.buffer;
}

static void become(struct self *self, const struct worker *worker)
{
	*self = (struct self){ .worker = worker, .tools = stage.tools };
	prctl(PR_SET_NAME, worker->comm);
	if (!has_own_buffer(worker))
		return;
	self->tools.buffer_size = calls_buffer_size(worker->largest_read);
	self->tools.buffer = memory(self->tools.buffer_size, MAP_PRIVATE | MAP_POPULATE);
	madvise(self->tools.buffer, self->tools.buffer_size, MADV_DONTFORK);
}

static void *run_thread(void *worker);

static void start_thread(const struct worker *worker)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	errno = pthread_create(&thread, &attributes, run_thread, (void *)worker);
	if (errno)
		give_up("cannot start a thread");
	pthread_attr_destroy(&attributes);
}

/* Returns true in a new process, which is then that worker. */
static bool spawn(struct self *self, const struct worker *child)
{
	pid_t pid;

	if (child->crew == self->worker->crew) {
		start_thread(child);
		return false;
	}
	pid = fork();
	if (pid < 0)
		give_up("cannot start a process");
	if (pid)
		return false;
	calls_put_down(&self->tools);
	become(self, child);
	return true;
}

/* A process's last step has waited for all its other threads to get here. */
static void end(struct self *self, const struct step *step)
{
	bool ends_process = step == self->worker->crew->exit;

	report(self);
	calls_put_down(&self->tools);
	if (ends_process)
		close_range(0, ~0U, 0);
	else if (has_own_buffer(self->worker))
		munmap(self->tools.buffer, self->tools.buffer_size);
	announce(step);
	if (ends_process)
		_exit(EXIT_SUCCESS);
	if (gettid() == getpid())
		syscall(SYS_exit, EXIT_SUCCESS);
}

/* Returns the next. */
static const struct step *do_step(struct self *self, const struct step *step)
{
	const struct handle *handle;
	const struct step *earlier;

	keep_pace(step, 0);
	link_for_each(earlier, step->waits)
		await(earlier);
	check_stop();
	if (step->kind == STEP_END) {
		end(self, step);
		return NULL;
	}
	if (step->kind == STEP_SPAWN && spawn(self, step->child))
		return step->child->first;
	for (uint64_t n = 0; step->nr_acts && n < step->count; n++) {
		if (n)
			keep_pace(step, n);
		check_stop();
		do_round(self, step, n);
	}
	link_for_each(handle, step->releases)
		calls_release(&self->tools, handle);
	announce(step);
	return step->next;
}

static void *run_thread(void *worker)
{
	struct self self;

	become(&self, worker);
	for (const struct step *step = self.worker->first; step;)
		step = do_step(&self, step);
	return NULL;
}

/* Others would wait for ever for one that was killed. */
static void reap(int flags)
{
	int status;

	while (waitpid(-1, &status, flags) > 0)
		if (status)
			board_stop(stage.board, "one of its processes was killed", 0);
}

static void on_child(int signal UNUSED)
{
	int saved = errno;

	reap(WNOHANG);
	errno = saved;
}

static void equip(const struct plan *plan, int root)
{
	size_t data_size = whole_blocks(plan->largest_write);
	void *data = memory(data_size, MAP_PRIVATE);
	const struct handle *handle;
	uint64_t seed = 1;

	fill_with_noise(data, data_size, &seed);
	stage.tools = (struct tools){
		.root = root,
		.descriptors = memory(plan->nr_handles * sizeof(int), MAP_PRIVATE),
		.positions = memory(plan->nr_handles * sizeof(uint64_t), MAP_SHARED),
		.data = data,
	};
	if (plan->largest_read * plan->most_workers > OWN_BUFFERS) {
		stage.tools.buffer_size = calls_buffer_size(plan->largest_read);
		stage.tools.buffer = memory(stage.tools.buffer_size, MAP_SHARED);
	}
	list_for_each(handle, &plan->inherited)
		calls_adopt(&stage.tools, handle);
}

void workers_launch(const struct plan *plan, struct board *board, int root, bool fast)
{
	struct sigaction action = { .sa_handler = on_child, .sa_flags = SA_RESTART | SA_NOCLDSTOP };

	stage.plan = plan;
	stage.board = board;
	stage.fast = fast;
	stage.overhead_ns = calls_overhead_ns();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigaction(SIGCHLD, &action, NULL);
	equip(plan, root);
	board->began_ns = monotonic_ns();
	run_thread(plan->launcher);
	reap(0);
	board->ended_ns = monotonic_ns();
	_exit(EXIT_SUCCESS);
}
