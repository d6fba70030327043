/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes a system call from its registers, in each of x86-64's three ABIs. */
#ifndef IXS_CALLS_H
#define IXS_CALLS_H

#include <linux/sched.h>
#include <asm/syscall.h>

enum ixs_call {
	/* These count in syscl alone. */
	IXS_CALL_OTHER,
	IXS_CALL_FUTEX_WAIT,
	IXS_CALL_URING_ENTER,
	IXS_CALL_FILE_WAIT,
	IXS_CALL_LAST_PLAIN = IXS_CALL_FILE_WAIT,

	IXS_CALL_READ,
	IXS_CALL_WRITE,

	/* These walk a path. */
	IXS_CALL_OPEN,
	IXS_CALL_STAT,
	IXS_CALL_CHANGE,
	IXS_CALL_LOOKUP,	/* counts only when it misses */

	/* These work on the file that their first argument names. */
	IXS_CALL_FSTAT,
	IXS_CALL_FCHANGE,
	IXS_CALL_SEEK,
	IXS_CALL_FSYNC,
	IXS_CALL_READDIR,

	IXS_CALL_SYNC,
	IXS_CALL_AIO_SUBMIT,
	IXS_CALL_LAST_ON_FILES = IXS_CALL_AIO_SUBMIT,

	IXS_CALL_SENDFILE,
	IXS_CALL_SPLICE,	/* and copy_file_range, which has the same arguments */
	IXS_CALL_TEE,
	IXS_CALL_MMAP,
	IXS_CALL_OLD_MMAP,	/* 32-bit: its arguments are in memory */
	IXS_CALL_SOCKET,	/* a send or a receive */
	IXS_CALL_SOCKETCALL,	/* 32-bit: any socket call, named by its first argument */
	IXS_CALL_FUTEX,
	IXS_CALL_FUTEX_WAKE,
	IXS_CALL_FUTEX_REQUEUE,
	IXS_CALL_CLONE,
	IXS_CALL_SETID,
	IXS_CALL_MAY_WALK,	/* no file call, but may leave a path's trace behind */
};

/*
 * Masking the number bounds it, and drops x32's marker too. A number that only
 * looks valid under the mask has failed with ENOSYS, and counts as nothing.
 */
#define IXS_CALL_MASK	1023

extern const u8 ixs_calls[2][IXS_CALL_MASK + 1];	/* by is_32 */

/* The ABI belongs to the call, not the program: anyone can execute int 0x80. */
static __always_inline bool ixs_call_is_32(struct task_struct *task)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) && unlikely(task->thread_info.status & TS_COMPAT);
}

static __always_inline bool ixs_call_has_short_pointers(struct pt_regs *regs, bool is_32)
{
	return is_32 || (regs->orig_ax & __X32_SYSCALL_BIT);
}

static __always_inline enum ixs_call ixs_call_of(struct pt_regs *regs, bool is_32)
{
	return ixs_calls[is_32][regs->orig_ax & IXS_CALL_MASK];
}

/* The result register holds this until the call returns. */
static __always_inline bool ixs_call_in_progress(struct pt_regs *regs)
{
	return (long)regs->ax == -ENOSYS && (long)regs->orig_ax >= 0;
}

static __always_inline unsigned long ixs_call_argument(struct pt_regs *regs, bool is_32, int n)
{
	switch (n) {
	case 0:
		return is_32 ? (u32)regs->bx : regs->di;
	case 1:
		return is_32 ? (u32)regs->cx : regs->si;
	case 2:
		return is_32 ? (u32)regs->dx : regs->dx;
	case 3:
		return is_32 ? (u32)regs->si : regs->r10;
	default:
		return is_32 ? (u32)regs->di : regs->r8;
	}
}

/* The number that a watch knows the call by. It may be out of range. */
unsigned int ixs_call_number(struct pt_regs *regs, bool is_32);

#endif
