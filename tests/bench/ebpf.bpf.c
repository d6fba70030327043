// SPDX-License-Identifier: GPL-2.0-only
/*
 * ixstat's counters by task, CPU and mount, kept by eBPF as cheaply as we know
 * how: BTF tracepoints, direct loads, array look-ups that the verifier inlines,
 * and no atomics or clock calls on the hot path. Making this faster is as
 * welcome as for the module.
 *
 * Like the module, it finds a task's record once a switch. Built with
 * TASK_STORAGE it does what is usual in eBPF, and looks it up at each event.
 */
#include <stdbool.h>
#include <asm/errno.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/magic.h>
#include <linux/mman.h>
#include <linux/stat.h>

#include "kernel.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

#include "calls.h"
#include "ebpf.h"

#define SMALL_BYTES	4096
#define MAX_TASKS	16384

char LICENSE[] SEC("license") = "GPL";

struct recent_mount {
	__u32 dev, place;
};

struct record {
	struct exit_record task;
	struct recent_mount recent[2];	/* good while the epoch lasts */
	__u32 epoch;
	__u32 walked;			/* the device that its last path led to */
	__u64 wait, wait_began;		/* the counter that its sleep goes to, or 0 */
	__u64 contended;		/* the mutex that it waits for */
};

/* Who an event counts for. */
struct target {
	struct cpu *cpu;
	struct record *record;
};

#define MAP(name, kind, key_type, value_type, entries)	\
	struct {					\
		__uint(type, BPF_MAP_TYPE_##kind);	\
		__uint(max_entries, entries);		\
		__type(key, key_type);			\
		__type(value, value_type);		\
	} name SEC(".maps")

MAP(cpus, PERCPU_ARRAY, __u32, struct cpu, 1);
MAP(mounts, PERCPU_ARRAY, __u32, struct counts, MAX_MOUNTS);
MAP(mount_places, HASH, struct mount_key, __u32, MAX_MOUNTS);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} ended SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
#ifdef TASK_STORAGE
	__type(value, struct record);
#else
	__type(value, __u32);	/* its place in the pool */
#endif
} living SEC(".maps");

static __u32 epoch = 1;	/* advances when any task changes its cgroup */
static __u32 mounts_used;

static __always_inline void *element(void *array, __u32 index)
{
	return bpf_map_lookup_elem(array, &index);
}

static __always_inline void *storage_of(struct task_struct *task)
{
	return bpf_task_storage_get(&living, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

#ifdef TASK_STORAGE

static __always_inline struct record *running_record(struct cpu *cpu)
{
	return storage_of(bpf_get_current_task_btf());
}

static __always_inline struct record *enter(struct cpu *cpu, struct task_struct *task)
{
	return storage_of(task);
}

static __always_inline void release(struct target target)
{
}

#else

/* Place 0 takes the counts of a task that has not switched in yet. */
MAP(pool, ARRAY, __u32, struct record, MAX_TASKS);

struct {
	__uint(type, BPF_MAP_TYPE_STACK);
	__uint(max_entries, MAX_TASKS);
	__type(value, __u32);
} vacant SEC(".maps");

static __u32 pool_used = 1;

static __always_inline struct record *running_record(struct cpu *cpu)
{
	return element(&pool, cpu->running);
}

static __always_inline struct record *enter(struct cpu *cpu, struct task_struct *task)
{
	__u32 *place = storage_of(task);

	if (place && !*place && bpf_map_pop_elem(&vacant, place))
		*place = __sync_fetch_and_add(&pool_used, 1);
	cpu->running = place ? *place : 0;
	return running_record(cpu);
}

static __always_inline void release(struct target target)
{
	__builtin_memset(target.record, 0, sizeof(*target.record));
	if (target.cpu->running)
		bpf_map_push_elem(&vacant, &target.cpu->running, 0);
}

#endif

static __always_inline bool find_target(struct target *target)
{
	target->cpu = element(&cpus, 0);
	if (!target->cpu)
		return false;
	target->record = running_record(target->cpu);
	return target->record;
}

static __always_inline void count(struct target target, enum ixstat_counter counter, __u64 n)
{
	target.record->task.counts.of[counter] += n;
	target.cpu->of[counter] += n;
}

static __noinline __u32 place_of(__u32 dev)
{
	struct mount_key key = { bpf_get_current_cgroup_id(), dev };
	__u32 *known = bpf_map_lookup_elem(&mount_places, &key);
	__u32 place;

	if (known)
		return *known;
	place = __sync_fetch_and_add(&mounts_used, 1);
	bpf_map_update_elem(&mount_places, &key, &place, BPF_NOEXIST);
	known = bpf_map_lookup_elem(&mount_places, &key);
	return known ? *known : MAX_MOUNTS;
}

/* As in the module, the last two that a task used need no search. */
static __always_inline struct counts *mount_of(struct record *record, __u32 dev)
{
	if (record->epoch != epoch) {
		record->epoch = epoch;
		record->recent[0].dev = -1;
	} else if (record->recent[0].dev == dev) {
		return element(&mounts, record->recent[0].place);
	} else if (record->recent[1].dev == dev) {
		return element(&mounts, record->recent[1].place);
	}
	record->recent[1] = record->recent[0];
	record->recent[0] = (struct recent_mount){ dev, place_of(dev) };
	return element(&mounts, record->recent[0].place);
}

static __always_inline void count_on(struct target target, __u32 dev, enum ixstat_counter counter)
{
	struct counts *mount = mount_of(target.record, dev);

	count(target, counter, 1);
	if (mount)
		mount->of[counter]++;
}

/* eBPF has no instruction that finds the highest bit. */
static __always_inline __u64 bin_of(__u64 bytes)
{
	static const __u8 bits[256] = {
		0, 1, 2, 2, [4 ... 7] = 3, [8 ... 15] = 4, [16 ... 31] = 5, [32 ... 63] = 6,
		[64 ... 127] = 7, [128 ... 255] = 8,
	};
	__u64 bin = 0;

	if (bytes >> 16) {
		bytes >>= 16;
		bin = 16;
	}
	if (bytes >> 8) {
		bytes >>= 8;
		bin += 8;
	}
	barrier_var(bytes);	/* keeps the mask, which the verifier needs */
	return (bin + bits[bytes & 255]) % IXSTAT_SIZE_BINS;
}

/*
 * The verifier cannot follow an array of pointers. A kiocb starts with a
 * pointer to a file, so calling the slot one saves bpf_probe_read_kernel().
 * eBPF reads zeros through a null pointer, so callers need not test the result.
 */
static __always_inline struct inode *inode_of(__u32 fd)
{
	struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
	struct kiocb *holder = bpf_rdonly_cast(fd < table->max_fds ? table->fd + fd : NULL,
					       bpf_core_type_id_kernel(struct kiocb));

	return holder->ki_filp->f_inode;
}

static __always_inline __u32 dev_of(__u32 fd)
{
	return inode_of(fd)->i_sb->s_dev;
}

/* The module's test, which tells files from /proc and its like. */
static __always_inline bool holds_data(struct inode *inode, __u32 mode)
{
	const void *ops;

	if (!S_ISREG(mode))
		return S_ISBLK(mode);
	ops = inode->i_data.a_ops;
	return ops == &ram_aops ? inode->i_sb->s_magic == RAMFS_MAGIC : ops != &empty_aops;
}

static __always_inline void count_data(struct target target, __u32 dev, enum way way, __u64 bytes)
{
	enum ixstat_counter volume = way == READ ? IXSTAT_READ_BYTES : IXSTAT_WRITE_BYTES;
	enum ixstat_counter small = way == READ ? IXSTAT_SMALL_READS : IXSTAT_SMALL_WRITES;
	struct counts *mount = mount_of(target.record, dev);
	__u64 bin = bin_of(bytes);

	if (!mount)
		return;
	target.cpu->of[way == READ ? IXSTAT_READS : IXSTAT_WRITES]++;
	target.record->task.counts.sizes[way][bin]++;
	target.record->task.counts.of[volume] += bytes;
	mount->sizes[way][bin]++;
	mount->of[volume] += bytes;
	if (bytes && bytes < SMALL_BYTES) {
		count(target, small, 1);
		mount->of[small]++;
	}
}

static __always_inline void count_io(struct target target, struct inode *inode, enum way way,
				     __u64 bytes)
{
	__u32 mode = inode->i_mode;

	if (holds_data(inode, mode))
		count_data(target, inode->i_sb->s_dev, way, bytes);
	else if (S_ISFIFO(mode))
		count(target, IXSTAT_PIPE_IO, 1);
	else if (S_ISSOCK(mode))
		count(target, IXSTAT_NET_IO, 1);
	else
		count(target, IXSTAT_OTHER_IO, 1);
}

static __always_inline void count_copy(struct target target, __u32 from, __u32 to, __u64 bytes)
{
	count_io(target, inode_of(from), READ, bytes);
	count_io(target, inode_of(to), WRITE, bytes);
}

static __always_inline void count_path(struct target target, struct pt_regs *regs, enum call call,
				       long result)
{
	__u32 dev = target.record->walked;

	target.record->walked = 0;
	if (result == -ENOENT)
		count_on(target, dev, IXSTAT_MISSES);
	if (result < 0)
		return;
	/* With an empty path, or none, the call is about its descriptor. */
	if (!dev)
		dev = dev_of(call == CALL_OPEN ? result : regs->di);
	if (call == CALL_STAT)
		count_on(target, dev, IXSTAT_STATS);
	else if (call == CALL_OPEN)
		count_on(target, dev, IXSTAT_OPENS);
	else if (call == CALL_CHANGE)
		count_on(target, dev, IXSTAT_CHANGES);
}

static __always_inline void count_futex(struct target target, __u32 command, __u64 woken)
{
	if (command != FUTEX_WAKE && command != FUTEX_WAKE_BITSET && command != FUTEX_WAKE_OP)
		return;
	count(target, IXSTAT_FUTEX_WAKES, 1);
	count(target, IXSTAT_FUTEX_WOKEN, woken);
	if (woken > 1) {
		count(target, IXSTAT_HERDS, 1);
		count(target, IXSTAT_HERD_WOKEN, woken);
	}
}

static __always_inline void count_mmap(struct target target, __u32 fd)
{
	struct inode *inode = inode_of(fd);

	if (holds_data(inode, inode->i_mode))
		count_on(target, inode->i_sb->s_dev, IXSTAT_MMAPS);
}

struct submission {
	struct cpu *cpu;
	struct record *record;
	struct iocb **requests;
};

static long count_aio_request(__u32 index, struct submission *submission)
{
	struct target target = { submission->cpu, submission->record };
	struct iocb request, *address;

	if (bpf_probe_read_user(&address, sizeof(address), submission->requests + index) ||
	    bpf_probe_read_user(&request, sizeof(request), address))
		return 1;
	if (request.aio_lio_opcode == IOCB_CMD_PWRITE)
		count_io(target, inode_of(request.aio_fildes), WRITE, request.aio_nbytes);
	else if (request.aio_lio_opcode == IOCB_CMD_PREAD)
		count_io(target, inode_of(request.aio_fildes), READ, request.aio_nbytes);
	return 0;
}

static __always_inline void count_success(struct target target, struct pt_regs *regs, enum call call,
					  long result)
{
	switch (call) {
	case CALL_READ:
		return count_io(target, inode_of(regs->di), READ, result);
	case CALL_WRITE:
		return count_io(target, inode_of(regs->di), WRITE, result);
	case CALL_FSTAT:
		return count_on(target, dev_of(regs->di), IXSTAT_STATS);
	case CALL_FCHANGE:
		return count_on(target, dev_of(regs->di), IXSTAT_CHANGES);
	case CALL_SEEK:
		return count_on(target, dev_of(regs->di), IXSTAT_SEEKS);
	case CALL_FSYNC:
		return count_on(target, dev_of(regs->di), IXSTAT_SYNCS);
	case CALL_READDIR:
		return count_on(target, dev_of(regs->di), IXSTAT_READDIRS);
	case CALL_SENDFILE:
		return count_copy(target, regs->si, regs->di, result);
	case CALL_SPLICE:
		return count_copy(target, regs->di, regs->dx, result);
	case CALL_SOCKET:
		return count(target, IXSTAT_NET_IO, 1);
	case CALL_FUTEX:
		return count_futex(target, regs->si & FUTEX_CMD_MASK, result);
	case CALL_MMAP:
		if (!(regs->r10 & MAP_ANONYMOUS))
			count_mmap(target, regs->r8);
		break;
	case CALL_AIO_SUBMIT:
		bpf_loop(result, count_aio_request,
			 &(struct submission){ target.cpu, target.record, (void *)regs->dx }, 0);
		break;
	default:
		break;
	}
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_sys_exit, struct pt_regs *regs, long result)
{
	enum call call = call_of(regs->orig_ax);
	struct target target;

	if (!find_target(&target) || (call == CALL_CLONE && !result))
		return 0;
	count(target, IXSTAT_SYSCL, 1);
	if (call <= CALL_LAST_PLAIN)
		return 0;
	if (call <= CALL_LAST_PATH)
		count_path(target, regs, call, result);
	else if (result >= 0)
		count_success(target, regs, call, result);
	return 0;
}

SEC("fentry/terminate_walk")
int BPF_PROG(on_walk_end, struct nameidata *walk)
{
	struct target target;

	if (find_target(&target))
		target.record->walked = walk->inode->i_sb->s_dev;
	return 0;
}

SEC("tp_btf/io_uring_complete")
int BPF_PROG(on_complete, void *ring, void *opaque, __u64 user_data, int result)
{
	struct io_kiocb *request = bpf_rdonly_cast(opaque, bpf_core_type_id_kernel(struct io_kiocb));
	__u8 opcode = request->opcode;
	struct target target;

	if (result < 0 || !find_target(&target))
		return 0;
	if (opcode == IORING_OP_READ || opcode == IORING_OP_READV || opcode == IORING_OP_READ_FIXED)
		count_io(target, request->file->f_inode, READ, result);
	else if (opcode == IORING_OP_WRITE || opcode == IORING_OP_WRITEV ||
		 opcode == IORING_OP_WRITE_FIXED)
		count_io(target, request->file->f_inode, WRITE, result);
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_move)
{
	__sync_fetch_and_add(&epoch, 1);
	return 0;
}

/* The scheduler has just read the clock. */
static __always_inline __u64 queue_clock(struct task_struct *task)
{
	return task->se.cfs_rq->rq->clock;
}

static __always_inline __u64 wait_of(struct task_struct *task)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	enum call call = call_of(regs->orig_ax);
	struct inode *inode;

	if (call == CALL_OTHER)
		return 0;
	if (call == CALL_FUTEX)
		return IXSTAT_LCK_NS;
	if (call != CALL_READ && call != CALL_WRITE)
		return call >= CALL_FILE_WAIT && call <= CALL_LAST_ON_FILES ? IXSTAT_IO_NS : 0;
	inode = inode_of(regs->di);
	return holds_data(inode, inode->i_mode) ? IXSTAT_IO_NS : 0;
}

/* What the kernel counts already needs no probe. */
static __always_inline void hand_over(struct exit_record *exit_record, struct task_struct *task)
{
	exit_record->counts.of[IXSTAT_MIGR] = task->se.nr_migrations;
	exit_record->counts.of[IXSTAT_USR_NS] = task->utime;
	exit_record->counts.of[IXSTAT_SYS_NS] = task->stime;
	exit_record->counts.of[IXSTAT_LAT_NS] = task->sched_info.run_delay;
	exit_record->counts.of[IXSTAT_MINF] = task->min_flt;
	exit_record->counts.of[IXSTAT_MJF] = task->maj_flt;
	exit_record->tid = task->pid;
	exit_record->pid = task->tgid;
	bpf_probe_read_kernel(exit_record->comm, sizeof(exit_record->comm), task->comm);
	bpf_ringbuf_output(&ended, exit_record, sizeof(*exit_record), BPF_RB_NO_WAKEUP);
}

static __always_inline void switch_out(struct target target, struct task_struct *task,
				       unsigned int state)
{
	count(target, IXSTAT_CSW, 1);
	target.cpu->of[IXSTAT_MINF] += task->min_flt - target.cpu->minf_before;
	target.cpu->of[IXSTAT_MJF] += task->maj_flt - target.cpu->mjf_before;
	if (state == TASK_RUNNING) {
		if (task->pid)
			count(target, IXSTAT_ICSW, 1);
	} else if (state == TASK_DEAD) {
		hand_over(&target.record->task, task);
		release(target);
	} else {
		target.record->wait = wait_of(task);
		if (target.record->wait)
			target.record->wait_began = queue_clock(task);
	}
}

static __always_inline void switch_in(struct cpu *cpu, struct task_struct *task)
{
	struct record *record = enter(cpu, task);
	__u64 slept;

	cpu->minf_before = task->min_flt;
	cpu->mjf_before = task->maj_flt;
	if (!record || !record->wait)
		return;
	slept = (task->sched_info.last_queued ?: queue_clock(task)) - record->wait_began;
	if (record->wait == IXSTAT_LCK_NS)
		record->task.counts.of[IXSTAT_LCK_NS] += slept;
	else
		record->task.counts.of[IXSTAT_IO_NS] += slept;
	record->wait = 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	struct target target;

	if (find_target(&target))
		switch_out(target, prev, preempt ? TASK_RUNNING : prev_state);
	if (target.cpu)
		switch_in(target.cpu, next);
	return 0;
}

/* What an interrupt sends is not the doing of the task that it interrupted. */
static __always_inline void count_sent(enum ixstat_counter counter, __u32 n)
{
	const struct pcpu_hot *hot = bpf_this_cpu_ptr(&pcpu_hot);
	struct target target;

	if (!find_target(&target))
		return;
	if (hot->preempt_count & IN_INTERRUPT)
		target.cpu->of[counter] += n;
	else
		count(target, counter, n);
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking)
{
	count_sent(IXSTAT_WAKEUPS, 1);
	return 0;
}

SEC("tp_btf/ipi_send_cpu")
int BPF_PROG(on_send_one, unsigned int target, unsigned long caller, void *callback)
{
	if (!callback)
		count_sent(IXSTAT_RESCHED, 1);
	else if (target != bpf_get_smp_processor_id())
		count_sent(IXSTAT_XCAL, 1);
	return 0;
}

/* Sees the first 64 CPUs. */
SEC("tp_btf/ipi_send_cpumask")
int BPF_PROG(on_send_many, const struct cpumask *targets)
{
	count_sent(IXSTAT_XCAL, __builtin_popcountl(targets->bits[0]));
	return 0;
}

/* A mutex fires each time that its waiter turns from spinning to sleeping, or back. */
SEC("tp_btf/contention_begin")
int BPF_PROG(on_contention, __u64 lock, unsigned int flags)
{
	struct target target;

	if (!find_target(&target) || target.record->contended == lock)
		return 0;
	if (flags & LCB_F_MUTEX)
		target.record->contended = lock;
	if (flags & (LCB_F_READ | LCB_F_WRITE))
		count(target, IXSTAT_SRW, 1);
	else
		count(target, IXSTAT_SMTX, 1);
	return 0;
}

SEC("tp_btf/contention_end")
int BPF_PROG(on_acquired, __u64 lock)
{
	struct target target;

	if (find_target(&target) && target.record->contended == lock)
		target.record->contended = 0;
	return 0;
}
