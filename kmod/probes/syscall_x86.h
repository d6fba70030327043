/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes a returning system call, in each of x86-64's three ABIs. */
#ifndef IXS_SYSCALL_X86_H
#define IXS_SYSCALL_X86_H

#include <linux/nospec.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

enum ixs_call {
	IXS_CALL_OTHER,
	IXS_CALL_READ,
	IXS_CALL_WRITE,
	IXS_CALL_SOCKET,	/* a send or a receive */
	IXS_CALL_SOCKETCALL,	/* 32-bit: any socket call, named by its first argument */
	IXS_CALL_CLONE,
	IXS_CALL_SETID,
};

#define IXS_NR_CALLS	548

/* X(name, class): calls with the same name in every ABI. */
#define IXS_CALLS(X)							\
	X(read, READ) X(pread64, READ) X(write, WRITE) X(pwrite64, WRITE) \
	X(sendto, SOCKET)						\
	X(fork, CLONE) X(vfork, CLONE) X(clone, CLONE) X(clone3, CLONE)	\
	X(setuid, SETID) X(setreuid, SETID) X(setresuid, SETID)		\
	X(setgid, SETID) X(setregid, SETID) X(setresgid, SETID)		\
	IXS_CALLS_WITH_POINTERS(X)

/* x32 has numbers of its own for these, above the native ones. */
#define IXS_CALLS_WITH_POINTERS(X)					\
	X(readv, READ) X(preadv, READ) X(preadv2, READ)			\
	X(writev, WRITE) X(pwritev, WRITE) X(pwritev2, WRITE)		\
	X(sendmsg, SOCKET) X(sendmmsg, SOCKET)				\
	X(recvfrom, SOCKET) X(recvmsg, SOCKET) X(recvmmsg, SOCKET)

#define IXS_CALLS_32_ONLY(X)						\
	X(socketcall, SOCKETCALL) X(recvmmsg_time64, SOCKET)		\
	X(setuid32, SETID) X(setreuid32, SETID) X(setresuid32, SETID)	\
	X(setgid32, SETID) X(setregid32, SETID) X(setresgid32, SETID)

#define IXS_NATIVE(name, class)	[__NR_##name] = IXS_CALL_##class,
#define IXS_X32(name, class)	[__NR_x32_##name] = IXS_CALL_##class,
#define IXS_IA32(name, class)	[__NR_ia32_##name] = IXS_CALL_##class,

static const u8 ixs_calls_64[IXS_NR_CALLS] = {
	IXS_CALLS(IXS_NATIVE)
#ifdef CONFIG_X86_X32_ABI
	IXS_CALLS_WITH_POINTERS(IXS_X32)
#endif
};

static const u8 ixs_calls_32[IXS_NR_CALLS] = {
#ifdef CONFIG_IA32_EMULATION
	IXS_CALLS(IXS_IA32)
	IXS_CALLS_32_ONLY(IXS_IA32)
#endif
};

/* The ABI belongs to the call, not the program: anyone can execute int 0x80. */
static __always_inline bool ixs_call_is_32(struct task_struct *task)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) && unlikely(task->thread_info.status & TS_COMPAT);
}

/* The number is whatever user space passed. */
static __always_inline enum ixs_call ixs_call_of(struct pt_regs *regs, bool is_32)
{
	unsigned long nr = (u32)regs->orig_ax & ~__X32_SYSCALL_BIT;

	if (unlikely(nr >= IXS_NR_CALLS))
		return IXS_CALL_OTHER;
	nr = array_index_nospec(nr, IXS_NR_CALLS);
	return is_32 ? ixs_calls_32[nr] : ixs_calls_64[nr];
}

static __always_inline u32 ixs_call_first_argument(struct pt_regs *regs, bool is_32)
{
	return is_32 ? regs->bx : regs->di;
}

#endif
