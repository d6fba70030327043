/* SPDX-License-Identifier: GPL-2.0-only */
/* System calls of arm64, and of the 32-bit programs that it runs. */
#ifndef IXS_ARCH_ARM64_H
#define IXS_ARCH_ARM64_H

static __always_inline bool ixs_call_is_32(struct task_struct *task)
{
	return unlikely(is_compat_thread(task_thread_info(task)));
}

#define IXS_WIDE_ARGUMENTS_ALIGNED	true

static __always_inline bool ixs_call_has_short_pointers(struct pt_regs *regs, bool is_32)
{
	return is_32;
}

static __always_inline unsigned long ixs_call_index(struct pt_regs *regs, bool is_32)
{
	u32 nr = regs->syscallno;

	/* 32-bit Arm has calls of its own far above the rest, which do succeed. */
	return (is_32 && nr > IXS_CALL_MASK ? IXS_CALL_MASK : nr) & IXS_CALL_MASK;
}

static __always_inline bool ixs_entered_by_call(struct pt_regs *regs)
{
	return in_syscall(regs);
}

/*
 * The result overwrites the first argument. One that equals it hides the return
 * until the task is back in user space, and it seldom sleeps on the way there.
 */
static __always_inline bool ixs_call_in_progress(struct pt_regs *regs)
{
	return ixs_entered_by_call(regs) && regs->regs[0] == regs->orig_x0;
}

static __always_inline bool ixs_call_rolled_back(struct pt_regs *regs, long result)
{
	return (u32)result == (u32)regs->orig_x0;
}

static __always_inline unsigned long ixs_call_argument(struct pt_regs *regs, bool is_32, int n)
{
	unsigned long value = n ? regs->regs[n] : regs->orig_x0;

	return is_32 ? (u32)value : value;
}

#endif
