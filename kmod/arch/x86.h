/* SPDX-License-Identifier: GPL-2.0-only */
/* System calls in each of x86-64's three ABIs. */
#ifndef IXS_ARCH_X86_H
#define IXS_ARCH_X86_H

/* The ABI belongs to the call, not the program: anyone can execute int 0x80. */
static __always_inline bool ixs_call_is_32(struct task_struct *task)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) && unlikely(task->thread_info.status & TS_COMPAT);
}

#define IXS_WIDE_ARGUMENTS_ALIGNED	false

static __always_inline bool ixs_call_has_short_pointers(struct pt_regs *regs, bool is_32)
{
	return is_32 || (regs->orig_ax & __X32_SYSCALL_BIT);
}

static __always_inline unsigned long ixs_call_index(struct pt_regs *regs, bool is_32)
{
	return regs->orig_ax & IXS_CALL_MASK;
}

static __always_inline bool ixs_entered_by_call(struct pt_regs *regs)
{
	return (long)regs->orig_ax >= 0;
}

/* The result register holds this until the call returns. */
static __always_inline bool ixs_call_in_progress(struct pt_regs *regs)
{
	return (long)regs->ax == -ENOSYS && ixs_entered_by_call(regs);
}

static __always_inline bool ixs_call_rolled_back(struct pt_regs *regs, long result)
{
	return result == (int)regs->orig_ax;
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
	case 4:
		return is_32 ? (u32)regs->di : regs->r8;
	default:
		return is_32 ? (u32)regs->bp : regs->r9;
	}
}

#endif
