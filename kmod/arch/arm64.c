// SPDX-License-Identifier: GPL-2.0-only
#include <linux/unistd.h>

#include "arch/arch.h"
#include "arch/table.h"

enum { ARM32_EXECVE = 11, ARM32_RT_SIGRETURN = 173, ARM32_EXECVEAT = 387 };

const struct ixs_calls ixs_calls_64 = {
	CALLS(BY_NUMBER)
	CALLS_64_ONLY(BY_NUMBER)
};

/* An exec that changes the word size returns in the new ABI, with its number in the old. */
static unsigned int number_after_exec(unsigned int nr, bool is_32)
{
	if (nr == (is_32 ? __NR_execve : ARM32_EXECVE))
		return is_32 ? ARM32_EXECVE : __NR_execve;
	if (nr == (is_32 ? __NR_execveat : ARM32_EXECVEAT))
		return is_32 ? ARM32_EXECVEAT : __NR_execveat;
	return nr;
}

unsigned int ixs_call_number(struct pt_regs *regs, bool is_32)
{
	/* A return from a signal handler wipes its own number. */
	if (!in_syscall(regs) && (int)regs->regs[0] != -ENOSYS)
		return is_32 ? ARM32_RT_SIGRETURN : __NR_rt_sigreturn;
	/* An exec wipes the register that the number came in. */
	if (!regs->regs[is_32 ? 7 : 8])
		return number_after_exec(regs->syscallno, is_32);
	return regs->syscallno;
}

unsigned int ixs_user_registers(struct pt_regs *regs, u64 *registers)
{
	memcpy(registers, regs->regs, sizeof(regs->regs));
	registers[ARRAY_SIZE(regs->regs)] = regs->sp;
	return compat_user_mode(regs) ? 0 : ARRAY_SIZE(regs->regs) + 1;
}

unsigned long ixs_thread_pointer(void)
{
	return current->thread.uw.tp_value;
}

/* Here, every interrupt has a descriptor. */
u32 ixs_arch_interrupts(unsigned int cpu)
{
	return 0;
}
