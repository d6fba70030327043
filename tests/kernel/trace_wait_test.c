// SPDX-License-Identifier: GPL-2.0-only
/* What a trace says of waiting: in calls, faults and requests, and when it begins or ends meanwhile. */
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "lib/trace.h"
#include "selftest.h"

#define NAP_US	100000
#define PAGE	4096L

/* The scheduler's clock is calibrated apart from the one that we read. */
#define AT_LEAST(ns)	((ns) / 50 * 49 - NS_PER_SEC / 100)
#define AT_MOST(ns)	((ns) / 50 * 51 + NS_PER_SEC / 100)

#define NOTE(call, id)	((call)->notes[IXSTAT_NOTE_##id])
#define TOOK_NS(call)	((call)->took * IXSTAT_TICK_NS)

static int disk, file;
static volatile char *mapped;

static void make_file(void)
{
	mount_ext4("disk");
	disk = must(open("disk", O_RDONLY));
	file = must(open("disk/file", O_RDWR));
	must(write(file, data, DATA_SIZE));
	must(fsync(file));
	mapped = (char *)must((long)mmap(NULL, DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
}

static void freeze(void)
{
	must(ioctl(disk, FIFREEZE, 0));
}

static void thaw(void)
{
	must(ioctl(disk, FITHAW, 0));
}

static void take_lock(void)
{
	must(fcntl(file, F_SETLK, &(struct flock){ .l_type = F_WRLCK }));
}

static void drop_lock(void)
{
	must(fcntl(file, F_SETLK, &(struct flock){ .l_type = F_UNLCK }));
}

static void wait_for_lock(void)
{
	must(fcntl(file, F_SETLKW, &(struct flock){ .l_type = F_RDLCK, .l_start = 9 }));
}

static void write_some(void)
{
	must(pwrite(file, "x", 1, 77));
}

static void create_one(void)
{
	must(syscall(SYS_openat, AT_FDCWD, "disk/new", O_WRONLY | O_CREAT, 0600));
}

static void make_directory(void)
{
	must(mkdirat(disk, "new", 0700));
}

static void touch_page(void)
{
	mapped[5 * PAGE + 1] = 1;
}

GUEST_FIXTURE(held_up, SHARED_LOAD) {
	void (*raise)(void);
	void (*meet)(void);
	void (*lift)(void);
	enum ixstat_op op;
	const char *name;
	long argument;
};

FIXTURE_VARIANT_ADD(held_up, lock) {
	take_lock, wait_for_lock, drop_lock, IXSTAT_OP_LOCK, "/disk/file", IXSTAT_LOCK_SHARED | IXSTAT_LOCK_BLOCKING
};

FIXTURE_VARIANT_ADD(held_up, write) { freeze, write_some, thaw, IXSTAT_OP_PWRITE, "/disk/file", 77 };
FIXTURE_VARIANT_ADD(held_up, open) { freeze, create_one, thaw, IXSTAT_OP_OPEN, "/disk/new", O_WRONLY | O_CREAT };
FIXTURE_VARIANT_ADD(held_up, mkdir) { freeze, make_directory, thaw, IXSTAT_OP_MKDIR, "/disk/new", 0 };
FIXTURE_VARIANT_ADD(held_up, fault) { freeze, touch_page, thaw, IXSTAT_OP_FAULT, "/disk/file", 5 * PAGE };

/* @trace may be NULL. Returns once it sleeps. */
static pid_t start_waiter(struct trace *trace, void (*meet)(void))
{
	atomic_bool *ready = shared(sizeof(*ready));
	long switches;
	pid_t pid;

	in_child(pid) {
		if (trace)
			trace_join(trace);
		*ready = true;
		meet();
	}
	await(*ready);
	/* It may sleep for a page of its own code first. */
	do {
		await_asleep(pid);
		switches = read_number(text("/proc/%d/status", pid), "\nvoluntary_ctxt_switches");
		usleep(NAP_US / 4);
		await_asleep(pid);
	} while (switches != read_number(text("/proc/%d/status", pid), "\nvoluntary_ctxt_switches"));
	return pid;
}

/* Returns how long it was. */
static long nap(void)
{
	long began_ns = now_ns();

	usleep(NAP_US);
	return now_ns() - began_ns;
}

static long states_of(const struct thread *thread)
{
	const struct counts *of = &thread->counts;

	return of->usr_ns + of->sys_ns + of->lat_ns + of->lck_ns + of->io_ns + of->flt_ns + of->ipc_ns + of->slp_ns;
}

#define EXPECT_WHOLE_LIFE(thread) do {							\
	long life_ns = ((thread)->ended_at - (thread)->began) * IXSTAT_TICK_NS;		\
	EXPECT_BETWEEN(AT_LEAST(life_ns), AT_MOST(life_ns), states_of(thread));		\
} while (0)

/* In one trace, the call returns. The other stops first. */
TEST_F(held_up, from_its_entry)
{
	struct trace *whole = trace_open(), *stopped = trace_open(.pid = getpid());
	long began_ns, least_ns, most_ns;
	pid_t pid;

	make_file();
	variant->raise();
	began_ns = now_ns();
	pid = start_waiter(whole, variant->meet);
	least_ns = nap();
	trace_finish(stopped);
	variant->lift();
	finish(pid);
	most_ns = now_ns() - began_ns;
	trace_finish(whole);

	for (int unfinished = 0; unfinished < 2; unfinished++) {
		struct trace *trace = unfinished ? stopped : whole;
		struct calls calls = calls_on(trace, variant->op, variant->name);

		ASSERT_EQ(1, calls.count);
		EXPECT_EQ(variant->argument, calls.at->argument & ~IXSTAT_OPEN_CREATED);
		EXPECT_EQ(unfinished, NOTE(calls.at, UNFINISHED));
		EXPECT_EQ(0, NOTE(calls.at, EARLIER_NS));
		EXPECT_EQ(variant->op == IXSTAT_OP_LOCK ? 9 : 0, NOTE(calls.at, LOCK_START));
		EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(most_ns), TOOK_NS(calls.at));
		EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(TOOK_NS(calls.at)), NOTE(calls.at, SLEPT_NS));
		EXPECT_WHOLE_LIFE(thread_of(trace, pid));
	}
}

TEST_F(held_up, since_before_the_trace)
{
	long began_ns, before_ns, opened_ns, least_ns, most_ns;
	struct trace *traces[2];
	pid_t pid;

	make_file();
	variant->raise();
	began_ns = now_ns();
	pid = start_waiter(NULL, variant->meet);
	before_ns = nap();
	opened_ns = now_ns();
	traces[0] = trace_open(.pid = pid);
	traces[1] = trace_open(.pid = pid);
	least_ns = nap();
	trace_finish(traces[1]);
	variant->lift();
	finish(pid);
	most_ns = now_ns() - opened_ns;
	trace_finish(traces[0]);

	for (int unfinished = 0; unfinished < 2; unfinished++) {
		const struct thread *thread = thread_of(traces[unfinished], pid);
		struct calls calls = calls_on(traces[unfinished], variant->op, variant->name);

		EXPECT_WHOLE_LIFE(thread);
		EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(most_ns), thread->counts.io_ns + thread->counts.flt_ns);
		ASSERT_EQ(1, calls.count);
		EXPECT_EQ(variant->argument, calls.at->argument & ~IXSTAT_OPEN_CREATED);
		EXPECT_EQ(unfinished, NOTE(calls.at, UNFINISHED));
		EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(most_ns), TOOK_NS(calls.at));
		EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(most_ns), NOTE(calls.at, SLEPT_NS));
		EXPECT_BETWEEN(AT_LEAST(before_ns), AT_MOST(now_ns() - began_ns - least_ns),
			       NOTE(calls.at, EARLIER_NS));
	}
}

GUEST_FIXTURE(waits, SHARED_LOAD);

static void open_fifo(void)
{
	must(syscall(SYS_openat, AT_FDCWD, "fifo", O_RDONLY));
}

TEST_F(waits, the_open_of_a_fifo_waits_for_a_process)
{
	struct trace *whole = trace_open(), *stopped = trace_open(.pid = getpid());
	long least_ns;
	pid_t pid;

	must(mkfifo("fifo", 0600));
	pid = start_waiter(whole, open_fifo);
	least_ns = nap();
	trace_finish(stopped);
	must(open("fifo", O_WRONLY));
	finish(pid);
	trace_finish(whole);
	for (int unfinished = 0; unfinished < 2; unfinished++) {
		struct calls calls = calls_on(unfinished ? stopped : whole, IXSTAT_OP_OPEN, "/fifo");

		ASSERT_EQ(1, calls.count);
		EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(TOOK_NS(calls.at)), NOTE(calls.at, IPC_NS));
	}
}

static long cpu_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	must(-clock_getcpuclockid(pid, &clock));
	must(clock_gettime(clock, &time));
	return time.tv_sec * NS_PER_SEC + time.tv_nsec;
}

TEST_F(waits, threads_that_make_no_call)
{
	pid_t spinner = start_spinner(1), reader;
	long before_ns, least_ns, slept_ns;
	const struct thread *thread;
	struct trace *trace;
	int ends[2];

	pin(0);
	must(pipe(ends));
	in_child(reader)
		must(read(ends[0], data, 1));
	await_call(reader, SYS_read);
	nap();
	before_ns = cpu_ns(spinner);
	trace = trace_open(.pid = getpid());
	least_ns = cpu_ns(spinner);
	slept_ns = nap();
	least_ns = cpu_ns(spinner) - least_ns;
	trace_finish(trace);

	thread = thread_of(trace, spinner);
	EXPECT_BETWEEN(AT_LEAST(least_ns), AT_MOST(cpu_ns(spinner) - before_ns),
		       thread->counts.usr_ns + thread->counts.sys_ns);
	thread = thread_of(trace, reader);
	EXPECT_EQ(IXSTAT_ENDED_STOP, thread->ending);
	EXPECT_LE(AT_LEAST(slept_ns), thread->counts.ipc_ns);
	EXPECT_WHOLE_LIFE(thread);
	EXPECT_EQ(0, trace->calls.count);
}

static void drop_pages(void)
{
	must(madvise((char *)mapped, DATA_SIZE, MADV_DONTNEED));
	must(-posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
}

static long cached_bytes(void)
{
	unsigned char pages[DATA_SIZE / PAGE];
	long bytes = 0;

	must(mincore((char *)mapped, DATA_SIZE, pages));
	for (size_t i = 0; i < sizeof(pages); i++)
		bytes += pages[i] & 1 ? PAGE : 0;
	return bytes;
}

static long paged_by(struct calls calls)
{
	long bytes = 0;

	for (long i = 0; i < calls.count; i++)
		bytes += NOTE(&calls.at[i], PAGED_BYTES);
	return bytes;
}

TEST_F(waits, faults_have_their_pages)
{
	struct trace *trace = trace_open();
	struct calls faults;

	make_file();
	drop_pages();
	must(madvise((char *)mapped, DATA_SIZE, MADV_RANDOM));
	traced(trace) {
		(void)mapped[100 * PAGE + 5];
		mapped[7 * PAGE] = 1;
		mapped[100 * PAGE] = 1;
		must(pread(file, data, 1, 200 * PAGE));
		(void)mapped[200 * PAGE];
	}
	faults = calls_on(trace, IXSTAT_OP_FAULT, "/disk/file");
	ASSERT_EQ(4, faults.count);
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(((long[]){ 100, 7, 100, 200 })[i] * PAGE, faults.at[i].argument);
		EXPECT_EQ(i == 1 || i == 2, faults.at[i].result);
		EXPECT_EQ(i < 2 ? PAGE : 0, NOTE(&faults.at[i], PAGED_BYTES));
	}
	EXPECT_LT(0, faults.at[0].took);
	EXPECT_EQ(cached_bytes(), 2 * PAGE + paged_by(calls_on(trace, IXSTAT_OP_PREAD, "/disk/file")));
}

TEST_F(waits, one_found_computing_shows_its_faults_and_its_first_call)
{
	atomic_bool *attached = shared(sizeof(*attached));
	struct trace *trace;
	pid_t pid;

	make_file();
	drop_pages();
	take_lock();
	in_child(pid) {
		halt();
		*attached = false;
		while (!*attached)
			relax();
		(void)mapped[0];
		wait_for_lock();
	}
	await_halt(pid);
	*attached = true;
	resume(pid);
	await(!*attached);
	trace = trace_open(.pid = pid);
	*attached = true;
	await_call(pid, SYS_fcntl);
	trace_finish(trace);
	EXPECT_LE(1, calls_on(trace, IXSTAT_OP_FAULT, "/disk/file").count);
	EXPECT_EQ(1, calls_on(trace, IXSTAT_OP_LOCK, "/disk/file").count);
}

TEST_F(waits, a_fault_inside_a_call_is_its_own_files)
{
	struct trace *trace = trace_open();
	struct calls faults, writes;
	struct call *last;

	make_file();
	drop_pages();
	traced(trace)
		must(write(data_fd, (char *)mapped, DATA_SIZE));
	faults = calls_on(trace, IXSTAT_OP_FAULT, "/disk/file");
	writes = calls_on(trace, IXSTAT_OP_WRITE, "/data");
	ASSERT_EQ(1, writes.count);
	ASSERT_LT(0, faults.count);
	last = &faults.at[faults.count - 1];
	EXPECT_EQ(DATA_SIZE, paged_by(faults));
	EXPECT_EQ(0, paged_by(writes));
	EXPECT_LE(last->began + last->took, writes.at->began);
	EXPECT_LT(0, writes.at->took);
}

/* It makes no call afterwards, so only the reader can fetch it. */
TEST_F(waits, the_last_fault_does_not_wait_for_a_call)
{
	struct trace *trace = trace_open();
	pid_t pid;

	make_file();
	in_child(pid) {
		trace_join(trace);
		for (touch_page();;)
			relax();
	}
	await((trace_read(trace), calls_on(trace, IXSTAT_OP_FAULT, "/disk/file").count));
}

TEST_F(waits, aio_is_timed_until_it_is_collected)
{
	struct iocb request = { .aio_buf = (uintptr_t)data, .aio_nbytes = 5 }, *batch[] = { &request };
	long *least_ns = shared(sizeof(long)), *most_ns = shared(sizeof(long));
	struct trace *trace = trace_open();
	struct calls reads, awaits;
	aio_context_t context = 0;
	struct io_event event;

	make_file();
	drop_pages();
	request.aio_fildes = file;
	traced(trace) {
		must(syscall(SYS_io_setup, 2, &context));
		*most_ns = now_ns();
		must(syscall(SYS_io_submit, context, 1, batch));
		*least_ns = nap();
		must(syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
		*most_ns = now_ns() - *most_ns;
	}
	reads = calls_on(trace, IXSTAT_OP_ASYNC_READ, "/disk/file");
	awaits = calls_on(trace, IXSTAT_OP_AWAIT, "/disk/file");
	ASSERT_EQ(1, reads.count);
	ASSERT_EQ(1, awaits.count);
	EXPECT_EQ(cached_bytes(), paged_by(reads));
	EXPECT_BETWEEN(1, AT_MOST(*most_ns - *least_ns), TOOK_NS(reads.at) + TOOK_NS(awaits.at));
	EXPECT_BETWEEN(AT_LEAST(*least_ns), AT_MOST(*most_ns), NOTE(awaits.at, FLIGHT_NS));
}
