// SPDX-License-Identifier: GPL-2.0-only
/*
 * ixstat's per-task counters, kept by eBPF as cheaply as task-local storage
 * allows: BTF tracepoints, at most one look-up an event, direct loads, no
 * atomics and no clock. Making this faster is as welcome as for the module.
 */
#include <stdbool.h>
#include <asm/unistd_64.h>
#include <linux/magic.h>
#include <linux/stat.h>

#include "kernel.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

#include "ebpf.h"

#define SMALL_BYTES	4096
#define NR_CALLS	512

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct record);
} living SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 8 << 20);
} ended SEC(".maps");

enum call { CALL_OTHER, CALL_READ, CALL_WRITE, CALL_SOCKET, CALL_CLONE };

static const __u8 calls[NR_CALLS] = {
	[__NR_read] = CALL_READ,	[__NR_write] = CALL_WRITE,
	[__NR_pread64] = CALL_READ,	[__NR_pwrite64] = CALL_WRITE,
	[__NR_readv] = CALL_READ,	[__NR_writev] = CALL_WRITE,
	[__NR_preadv] = CALL_READ,	[__NR_pwritev] = CALL_WRITE,
	[__NR_preadv2] = CALL_READ,	[__NR_pwritev2] = CALL_WRITE,
	[__NR_recvfrom] = CALL_SOCKET,	[__NR_sendto] = CALL_SOCKET,
	[__NR_recvmsg] = CALL_SOCKET,	[__NR_sendmsg] = CALL_SOCKET,
	[__NR_recvmmsg] = CALL_SOCKET,	[__NR_sendmmsg] = CALL_SOCKET,
	[__NR_fork] = CALL_CLONE,	[__NR_vfork] = CALL_CLONE,
	[__NR_clone] = CALL_CLONE,	[__NR_clone3] = CALL_CLONE,
};

static __always_inline struct record *record_of(struct task_struct *task)
{
	return bpf_task_storage_get(&living, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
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
	return (bin + bits[bytes & 255]) % IXSTAT_SIZE_BINS;
}

/*
 * The verifier cannot follow an array of pointers. A kiocb starts with a
 * pointer to a file, so calling the slot one saves bpf_probe_read_kernel().
 */
static __always_inline struct inode *inode_in(struct file **slot)
{
	struct kiocb *holder = bpf_rdonly_cast(slot, bpf_core_type_id_kernel(struct kiocb));

	return holder->ki_filp->f_inode;
}

/* The module's test, which tells files from /proc and its like. */
static __always_inline bool holds_data(struct inode *inode)
{
	const void *ops = inode->i_data.a_ops;

	return ops == &ram_aops ? inode->i_sb->s_magic == RAMFS_MAGIC : ops != &empty_aops;
}

static __always_inline void count_io(struct record *record, struct task_struct *task, __u32 fd,
				     enum way way, __u64 bytes)
{
	struct fdtable *table = task->files->fdt;
	struct inode *inode;
	__u32 mode;

	if (fd >= table->max_fds) {
		record->of[IXSTAT_OTHER_IO]++;
		return;
	}
	inode = inode_in(table->fd + fd);
	mode = inode->i_mode;

	if ((S_ISREG(mode) && holds_data(inode)) || S_ISBLK(mode)) {
		record->sizes[way][bin_of(bytes)]++;
		record->of[way == READ ? IXSTAT_READ_BYTES : IXSTAT_WRITE_BYTES] += bytes;
		if (bytes && bytes < SMALL_BYTES)
			record->of[way == READ ? IXSTAT_SMALL_READS : IXSTAT_SMALL_WRITES]++;
	} else if (S_ISFIFO(mode)) {
		record->of[IXSTAT_PIPE_IO]++;
	} else if (S_ISSOCK(mode)) {
		record->of[IXSTAT_NET_IO]++;
	} else {
		record->of[IXSTAT_OTHER_IO]++;
	}
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_sys_exit, struct pt_regs *regs, long result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct record *record = record_of(task);
	__u64 nr = regs->orig_ax;
	enum call call = nr < NR_CALLS ? calls[nr] : CALL_OTHER;

	if (!record || (call == CALL_CLONE && !result))
		return 0;
	record->of[IXSTAT_SYSCL]++;
	if (call == CALL_OTHER || result < 0)
		return 0;

	if (call == CALL_WRITE)
		count_io(record, task, regs->di, WRITE, result);
	else if (call == CALL_READ)
		count_io(record, task, regs->di, READ, result);
	else if (call == CALL_SOCKET)
		record->of[IXSTAT_NET_IO]++;
	return 0;
}

/* The scheduler counts moves already, so they need no probe. */
static __always_inline void hand_over(struct record *record, struct task_struct *task)
{
	record->of[IXSTAT_MIGR] = task->se.nr_migrations;
	record->tid = task->pid;
	record->pid = task->tgid;
	bpf_probe_read_kernel(record->comm, sizeof(record->comm), task->comm);
	bpf_ringbuf_output(&ended, record, sizeof(*record), BPF_RB_NO_WAKEUP);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	struct record *record = record_of(prev);

	if (!record)
		return 0;
	record->of[IXSTAT_CSW]++;
	if (preempt || prev_state == TASK_RUNNING)
		record->of[IXSTAT_ICSW]++;
	else if (prev_state == TASK_DEAD)
		hand_over(record, prev);
	return 0;
}

/* What an interrupt sends is not the doing of the task that it interrupted. */
static __always_inline void count_sent(enum ixstat_counter counter, __u32 n)
{
	const struct pcpu_hot *cpu = bpf_this_cpu_ptr(&pcpu_hot);
	struct record *record;

	if (cpu->preempt_count & IN_INTERRUPT)
		return;
	record = record_of(bpf_get_current_task_btf());
	if (record)
		record->of[counter] += n;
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
