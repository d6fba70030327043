// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "lib/util.h"
#include "unwind/guard.h"

#define CPU_SECONDS		20
#define SLOWEST_BYTES_PER_S	(4 << 20)
#define THREAD_STACK		(512 << 10)

struct apart {
	void (*function)(void *data);
	void *data;
	enum guard_result result;
};

static __thread struct guard {
	sigjmp_buf escape;
	volatile sig_atomic_t active, ticks;
} guard;

static _Atomic uint64_t bytes_to_read;

void guard_give_up(void)
{
	if (!guard.active)
		raise(SIGKILL);
	siglongjmp(guard.escape, 1);
}

/* A call that sees two ticks has computed for all the time between them. */
static void on_signal(int number)
{
	if (number != SIGVTALRM || (guard.active && guard.ticks++))
		guard_give_up();
}

void guard_init(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGVTALRM };
	static char stack[64 << 10];	/* for when a file nests so deep that ours is used up */
	const struct timeval tick = { .tv_sec = CPU_SECONDS };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK | SA_RESTART };
	sigset_t set;

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], &action, NULL);
		sigaddset(&set, signals[i]);
	}
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ tick, tick }, NULL);
}

enum guard_result guard_call(void (*function)(void *), void *data)
{
	if (sigsetjmp(guard.escape, 0)) {
		guard.active = false;
		return GUARD_FAILED;
	}
	guard.ticks = 0;
	guard.active = true;
	function(data);
	guard.active = false;
	return GUARD_DONE;
}

static void *run_apart(void *data)
{
	struct apart *apart = data;

	apart->result = guard_call(apart->function, apart->data);
	return NULL;
}

void guard_will_read(uint64_t bytes)
{
	bytes_to_read += bytes;
}

/* It counts short waits, so that time for which the process was stopped is not held against it. */
static bool join_in_time(pthread_t thread)
{
	for (uint64_t waited = 0; waited < GUARD_PATIENCE_S + bytes_to_read / SLOWEST_BYTES_PER_S; waited++) {
		struct timespec deadline;

		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec++;
		if (!pthread_timedjoin_np(thread, NULL, &deadline))
			return true;
	}
	return false;
}

enum guard_result guard_call_apart(void (*function)(void *), void *data)
{
	struct apart *apart = memdup(&(struct apart){ function, data, GUARD_FAILED }, sizeof(*apart));
	enum guard_result result;
	pthread_attr_t attributes;
	pthread_t thread;
	int error;

	bytes_to_read = 0;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	error = pthread_create(&thread, &attributes, run_apart, apart);
	pthread_attr_destroy(&attributes);
	if (!error && !join_in_time(thread))
		return GUARD_HUNG;
	result = apart->result;
	free(apart);
	return result;
}
