// SPDX-License-Identifier: GPL-2.0-only
/* What each system call is. */
#include <linux/unistd.h>

#include "probes/calls.h"

/* X(name, class): calls with the same name in every ABI. */
#define CALLS(X)									\
	X(read, READ) X(pread64, READ) X(write, WRITE) X(pwrite64, WRITE)		\
	X(sendfile, SENDFILE) X(splice, SPLICE) X(copy_file_range, SPLICE) X(tee, TEE)	\
	X(open, OPEN) X(creat, OPEN) X(openat, OPEN) X(openat2, OPEN)			\
	X(open_by_handle_at, OPEN)							\
	X(stat, STAT) X(lstat, STAT) X(statx, STAT) X(fstat, FSTAT)			\
	X(access, STAT) X(faccessat, STAT) X(faccessat2, STAT)				\
	X(mkdir, CHANGE) X(mkdirat, CHANGE) X(rmdir, CHANGE)				\
	X(mknod, CHANGE) X(mknodat, CHANGE) X(unlink, CHANGE) X(unlinkat, CHANGE)	\
	X(rename, CHANGE) X(renameat, CHANGE) X(renameat2, CHANGE)			\
	X(link, CHANGE) X(linkat, CHANGE) X(symlink, CHANGE) X(symlinkat, CHANGE)	\
	X(chmod, CHANGE) X(fchmodat, CHANGE) X(fchmod, FCHANGE)				\
	X(chown, CHANGE) X(lchown, CHANGE) X(fchownat, CHANGE) X(fchown, FCHANGE)	\
	X(utime, CHANGE) X(utimes, CHANGE) X(futimesat, CHANGE) X(utimensat, CHANGE)	\
	X(truncate, CHANGE) X(ftruncate, FCHANGE) X(fallocate, FCHANGE)			\
	X(setxattr, CHANGE) X(lsetxattr, CHANGE) X(fsetxattr, FCHANGE)			\
	X(removexattr, CHANGE) X(lremovexattr, CHANGE) X(fremovexattr, FCHANGE)		\
	X(getxattr, LOOKUP) X(lgetxattr, LOOKUP) X(listxattr, LOOKUP)			\
	X(llistxattr, LOOKUP) X(readlink, LOOKUP) X(readlinkat, LOOKUP)			\
	X(chdir, LOOKUP) X(chroot, LOOKUP) X(statfs, LOOKUP)				\
	X(inotify_add_watch, LOOKUP) X(name_to_handle_at, LOOKUP)			\
	X(lseek, SEEK) X(getdents, READDIR) X(getdents64, READDIR)			\
	X(fsync, FSYNC) X(fdatasync, FSYNC) X(syncfs, FSYNC) X(sync_file_range, FSYNC)	\
	X(sync, SYNC) X(msync, SYNC)							\
	X(close, FILE_WAIT) X(fstatfs, FILE_WAIT) X(flock, FILE_WAIT)			\
	X(fgetxattr, FILE_WAIT) X(flistxattr, FILE_WAIT) X(readahead, FILE_WAIT)	\
	X(io_getevents, FILE_WAIT) X(io_pgetevents, FILE_WAIT)				\
	X(io_uring_enter, URING_ENTER) X(sendto, SOCKET)				\
	X(futex, FUTEX) X(futex_waitv, FUTEX_WAIT)					\
	X(connect, MAY_WALK) X(bind, MAY_WALK) X(mount, MAY_WALK) X(umount2, MAY_WALK)	\
	X(fork, CLONE) X(vfork, CLONE) X(clone, CLONE) X(clone3, CLONE)			\
	X(setuid, SETID) X(setreuid, SETID) X(setresuid, SETID)				\
	X(setgid, SETID) X(setregid, SETID) X(setresgid, SETID)				\
	CALLS_WITH_POINTERS(X) CALLS_OF_6_6(X) CALLS_OF_6_7(X)

/* x32 has numbers of its own for these, above the native ones. */
#define CALLS_WITH_POINTERS(X)								\
	X(readv, READ) X(preadv, READ) X(preadv2, READ)					\
	X(writev, WRITE) X(pwritev, WRITE) X(pwritev2, WRITE) X(vmsplice, WRITE)	\
	X(sendmsg, SOCKET) X(sendmmsg, SOCKET)						\
	X(recvfrom, SOCKET) X(recvmsg, SOCKET) X(recvmmsg, SOCKET)			\
	X(execve, LOOKUP) X(execveat, LOOKUP) X(io_submit, AIO_SUBMIT)

#ifdef __NR_fchmodat2
#define CALLS_OF_6_6(X) X(fchmodat2, CHANGE)
#else
#define CALLS_OF_6_6(X)
#endif

#ifdef __NR_futex_wake
#define CALLS_OF_6_7(X) \
	X(futex_wake, FUTEX_WAKE) X(futex_wait, FUTEX_WAIT) X(futex_requeue, FUTEX_REQUEUE)
#else
#define CALLS_OF_6_7(X)
#endif

#define CALLS_64_ONLY(X) X(newfstatat, STAT) X(mmap, MMAP)

#define CALLS_32_ONLY(X)								\
	X(sendfile64, SENDFILE) X(mmap, OLD_MMAP) X(mmap2, MMAP)			\
	X(oldstat, STAT) X(oldlstat, STAT) X(oldfstat, FSTAT)				\
	X(stat64, STAT) X(lstat64, STAT) X(fstatat64, STAT) X(fstat64, FSTAT)		\
	X(chown32, CHANGE) X(lchown32, CHANGE) X(fchown32, FCHANGE)			\
	X(truncate64, CHANGE) X(ftruncate64, FCHANGE) X(utimensat_time64, CHANGE)	\
	X(statfs64, LOOKUP) X(fstatfs64, FILE_WAIT) X(io_pgetevents_time64, FILE_WAIT)	\
	X(_llseek, SEEK) X(readdir, READDIR) X(futex_time64, FUTEX)			\
	X(socketcall, SOCKETCALL) X(recvmmsg_time64, SOCKET)				\
	X(setuid32, SETID) X(setreuid32, SETID) X(setresuid32, SETID)			\
	X(setgid32, SETID) X(setregid32, SETID) X(setresgid32, SETID)

#define NATIVE(name, class)	[false][__NR_##name] = IXS_CALL_##class,
#define X32(name, class)	[false][__NR_x32_##name] = IXS_CALL_##class,
#define IA32(name, class)	[true][__NR_ia32_##name] = IXS_CALL_##class,

const u8 ixs_calls[2][IXS_CALL_MASK + 1] = {
	CALLS(NATIVE)
	CALLS_64_ONLY(NATIVE)
#ifdef CONFIG_X86_X32_ABI
	CALLS_WITH_POINTERS(X32)
#endif
#ifdef CONFIG_IA32_EMULATION
	CALLS(IA32)
	CALLS_32_ONLY(IA32)
#endif
};

unsigned int ixs_call_number(struct pt_regs *regs, bool is_32)
{
	/* A return from a signal handler wipes its own number. */
	if ((int)regs->orig_ax != -1 || (long)regs->ax == -ENOSYS)
		return regs->orig_ax & ~__X32_SYSCALL_BIT;
#ifdef CONFIG_IA32_EMULATION
	if (is_32)
		return __NR_ia32_rt_sigreturn;
#endif
	return __NR_rt_sigreturn;
}
