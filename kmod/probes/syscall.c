// SPDX-License-Identifier: GPL-2.0-only
/*
 * System calls and I/O. The VFS has no tracepoints, but sys_exit has all that
 * is needed: the result and, in the registers, the descriptor.
 *
 * This is the hot path. Every call in it is a tail call or is never made, so
 * that it needs no stack frame. Read the disassembly after any change.
 */
#include <linux/fdtable.h>
#include <linux/magic.h>
#include <linux/net.h>
#include <linux/sched/signal.h>
#include <trace/events/syscalls.h>

#include "compat/compat.h"
#include "probes/probes.h"
#include "probes/syscall_x86.h"

static __always_inline void count(struct ixs_cpu *cpu, struct ixs_tally *tally,
				  enum ixstat_counter counter)
{
	cpu->counts[counter]++;
	tally->counts.of[counter]++;
}

/*
 * The inode behind @fd, without the atomics of a reference. Another thread may
 * close the descriptor at any moment, and its struct file may be used again at
 * once. If the file is still installed after we read it, the inode was in use
 * during this RCU section, and inodes are freed only after one.
 */
static __always_inline struct inode *inode_of(struct task_struct *task, unsigned long fd)
{
	struct fdtable *table = rcu_dereference_sched(task->files->fdt);
	struct file __rcu **slot;
	struct inode *inode;
	struct file *file;

	if (unlikely(fd >= table->max_fds))
		return NULL;
	slot = &table->fd[array_index_nospec(fd, table->max_fds)];
	file = rcu_dereference_sched(*slot);
	if (unlikely(!file))
		return NULL;
	inode = READ_ONCE(file->f_inode);

	smp_rmb();	/* pairs with the release that installs a file */
	if (unlikely(rcu_access_pointer(*slot) != file ||
		     rcu_access_pointer(task->files->fdt) != table))
		return NULL;
	smp_rmb();	/* it may have been closed, cleared and installed again */
	return likely(READ_ONCE(file->f_inode) == inode) ? inode : NULL;
}

/*
 * Files that hold data have a way to cache it, which those of /proc and its
 * like lack. That holds for file systems unknown to us too. kernfs and configfs
 * borrow ramfs's way, and never use it.
 */
static __always_inline bool holds_data(struct inode *inode)
{
	const struct address_space_operations *ops = inode->i_data.a_ops;

	if (unlikely(ops == &ram_aops))
		return inode->i_sb->s_magic == RAMFS_MAGIC;
	return ops != &empty_aops;
}

static __always_inline void count_file_io(struct ixs_cpu *cpu, struct ixs_tally *tally, int way,
					  u32 bytes)
{
	static_assert(BIT_ULL(IXSTAT_SIZE_BINS - 1) > MAX_RW_COUNT);

	cpu->counts[way == READ ? IXSTAT_READS : IXSTAT_WRITES]++;
	tally->counts.sizes[way][fls(bytes)]++;
	tally->counts.of[way == READ ? IXSTAT_READ_BYTES : IXSTAT_WRITE_BYTES] += bytes;
	if (bytes < READ_ONCE(ixs_params.small_bytes) && bytes)
		count(cpu, tally, way == READ ? IXSTAT_SMALL_READS : IXSTAT_SMALL_WRITES);
}

static __always_inline void count_io(struct ixs_cpu *cpu, struct ixs_tally *tally,
				     struct inode *inode, int way, u32 bytes)
{
	umode_t mode = likely(inode) ? inode->i_mode : 0;

	if (likely(S_ISREG(mode) && holds_data(inode)) || S_ISBLK(mode))
		count_file_io(cpu, tally, way, bytes);
	else if (S_ISFIFO(mode))
		count(cpu, tally, IXSTAT_PIPE_IO);
	else if (S_ISSOCK(mode))
		count(cpu, tally, IXSTAT_NET_IO);
	else
		count(cpu, tally, IXSTAT_OTHER_IO);
}

/*
 * A tracer can make up any result. A call that seccomp traps "returns" its own
 * number, with SIGSYS on the way.
 */
static __always_inline bool moved_data(struct task_struct *task, struct pt_regs *regs, long result)
{
	if (unlikely((unsigned long)result > MAX_RW_COUNT))
		return false;
	return likely(!sigismember(&task->pending.signal, SIGSYS)) ||
	       result != syscall_get_nr(task, regs);
}

static __always_inline bool is_send_or_receive(u32 socket_call)
{
	return (socket_call >= SYS_SEND && socket_call <= SYS_RECVFROM) ||
	       socket_call == SYS_SENDMSG || socket_call == SYS_RECVMSG ||
	       socket_call == SYS_SENDMMSG || socket_call == SYS_RECVMMSG;
}

static __always_inline void count_call(struct ixs_cpu *cpu, struct task_struct *task,
				       struct pt_regs *regs, long result, enum ixs_call call,
				       u32 argument)
{
	struct ixs_tally *tally = cpu->tally;

	/* A new child returns from a call that it never made. */
	if (call == IXS_CALL_CLONE && !result)
		return;
	count(cpu, tally, IXSTAT_SYSCL);
	if (call == IXS_CALL_OTHER || !moved_data(task, regs, result))
		return;

	if (call == IXS_CALL_WRITE)
		count_io(cpu, tally, inode_of(task, argument), WRITE, result);
	else if (call == IXS_CALL_READ)
		count_io(cpu, tally, inode_of(task, argument), READ, result);
	else if (call == IXS_CALL_SOCKET ||
		 (call == IXS_CALL_SOCKETCALL && is_send_or_receive(argument)))
		count(cpu, tally, IXSTAT_NET_IO);
}

/* Handles any call at all. The probe keeps only the common ones for itself. */
static noinline void count_slowly(struct ixs_cpu *cpu, struct pt_regs *regs, long result)
{
	struct task_struct *task = current;
	bool is_32 = ixs_call_is_32(task);
	enum ixs_call call = ixs_call_of(regs, is_32);

	if (call == IXS_CALL_SETID || !ixs_identity_undisturbed(&cpu->tally->identity, task))
		ixs_cpu_refresh(cpu);
	count_call(cpu, task, regs, result, call, ixs_call_first_argument(regs, is_32));
}

static __always_inline void count_quickly(struct ixs_cpu *cpu, struct pt_regs *regs, long result)
{
	struct task_struct *task = current;

	if (likely(ixs_identity_undisturbed(&cpu->tally->identity, task) &&
		   !ixs_call_is_32(task))) {
		enum ixs_call call = ixs_call_of(regs, false);
		u32 argument = ixs_call_first_argument(regs, false);

		if (likely(call == IXS_CALL_OTHER))
			return count_call(cpu, task, regs, result, IXS_CALL_OTHER, argument);
		if (call == IXS_CALL_WRITE)
			return count_call(cpu, task, regs, result, IXS_CALL_WRITE, argument);
		if (call == IXS_CALL_READ)
			return count_call(cpu, task, regs, result, IXS_CALL_READ, argument);
	}
	count_slowly(cpu, regs, result);
}

/* Task context, interrupts on. */
static notrace void on_sys_exit(void *data, struct pt_regs *regs, long result)
{
	ixs_syscall_probe_begin();
	count_quickly(ixs_probe_cpu(data), regs, result);
	ixs_syscall_probe_end();
}

int ixs_probe_syscalls(void)
{
	if (!ixs_params.syscalls)
		return 0;
	ixs_measured |= GENMASK_ULL(IXSTAT_OTHER_IO, IXSTAT_SYSCL);
	return ixs_hook(sys_exit, on_sys_exit);
}
