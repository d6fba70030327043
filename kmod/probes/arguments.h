/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a traced call's arguments say. The memory that they point to must be that of
 * the running task. Preemption off.
 */
#ifndef IXS_ARGUMENTS_H
#define IXS_ARGUMENTS_H

#include <linux/fadvise.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "arch/calls.h"
#include "probes/emit.h"

#define FORM(form, op, fd, path, argument, detail, fd2, path2) \
	[IXS_FORM_##form] = { IXSTAT_OP_##op, fd, path, argument, IXS_##detail, fd2, path2 },

static const struct form {
	u8 op, fd, path, argument, detail, fd2, path2;
} __aligned(8) forms[] __maybe_unused = { IXS_FORMS(FORM) };

struct syscall {
	struct pt_regs *regs;
	const struct form *form;
	struct super_block *walked;
	long result;
	bool is_32;
};

static __always_inline unsigned long argument(const struct syscall *syscall, unsigned int n)
{
	return ixs_call_argument(syscall->regs, syscall->is_32, n - 1);
}

static inline u64 peek(unsigned long from, size_t size)
{
	union {
		u64 wide;
		u32 narrow;
	} value;

	if (copy_from_user_nofault(&value, (void __user *)from, size))
		return 0;
	return size == sizeof(value.wide) ? value.wide : value.narrow;
}

/* Processes that share a position may have moved it since. */
static __always_inline u64 start_of(u64 end, long moved)
{
	return end - min_t(u64, end, max(moved, 0L));
}

static __always_inline u64 detail_of(const struct syscall *syscall, enum ixs_detail detail,
				     unsigned int n, struct file *file)
{
	bool is_short;

	if (detail == IXS_POSITION)
		return start_of(READ_ONCE(file->f_pos), syscall->result);
	switch (detail) {
	case IXS_REGISTER:
		return argument(syscall, n);
	case IXS_WIDE:
	case IXS_SPLIT:
		return ixs_call_offset(syscall->regs, syscall->is_32, n - 1, detail == IXS_WIDE);
	case IXS_BY_POINTER:
	case IXS_BY_LONG_POINTER:
		is_short = detail == IXS_BY_LONG_POINTER && syscall->is_32;
		if (!n || !argument(syscall, n))
			return start_of(READ_ONCE(file->f_pos), syscall->result);
		return start_of(peek(argument(syscall, n), is_short ? sizeof(u32) : sizeof(u64)),
				syscall->result);
	case IXS_NEW_POSITION:
		return READ_ONCE(file->f_pos);
	case IXS_NEW_SIZE:
		return i_size_read(file_inode(file));
	case IXS_VARIANT:
		return n;
	case IXS_NEW_DIRECTORY:
		return IXSTAT_VARIANT_CHDIR;
	case IXS_ALLOCATED:
		return (u64)i_size_read(file_inode(file)) << IXSTAT_VARIANT_BITS | IXSTAT_VARIANT_ALLOCATE;
	case IXS_ADVICE:
		return round_down(argument(syscall, 2), IXSTAT_CALL_BLOCK) | IXSTAT_VARIANT_ADVISE |
		       (n ? (u8)argument(syscall, n) : POSIX_FADV_WILLNEED) << IXSTAT_VARIANT_BITS;
	case IXS_IOCTL:
		return (u64)(u32)argument(syscall, n) << IXSTAT_VARIANT_BITS | IXSTAT_VARIANT_IOCTL;
	case IXS_PAGES:
		return (u64)argument(syscall, n) * SZ_4K;
	case IXS_OPEN_HOW:
		return peek(argument(syscall, n), sizeof(u64));
	case IXS_CREAT_FLAGS:
		return O_CREAT | O_WRONLY | O_TRUNC;
	default:
		return detail == IXS_DATA_ALONE;
	}
}

static __always_inline bool moves_data(enum ixstat_op op)
{
	return BIT(op) & (BIT(IXSTAT_OP_READ) | BIT(IXSTAT_OP_WRITE) | BIT(IXSTAT_OP_PREAD) |
			  BIT(IXSTAT_OP_PWRITE) | BIT(IXSTAT_OP_COPY_FROM) | BIT(IXSTAT_OP_COPY_TO) |
			  BIT(IXSTAT_OP_MMAP));
}

/* Whether a call on this descriptor is of a kind that is traced. The file's name may still say no. */
static __always_inline bool is_traced_on(const struct syscall *syscall, struct file *file)
{
	if (syscall->form->detail == IXS_FCNTL)
		return ixs_fcntl_is_lock(syscall->regs, syscall->is_32);
	if (syscall->form->detail == IXS_IOCTL)
		return ixs_is_file_or_directory(ixs_file_held(file));
	return syscall->form->op != IXSTAT_OP_MMAP || !(argument(syscall, 4) & MAP_ANONYMOUS);
}

void ixs_describe_lock(const struct syscall *syscall, struct file *file, struct ixs_traced_call *call);

/* Sets the call's argument, and whatever else follows from the arguments and the file. */
static __always_inline void describe_arguments(const struct syscall *syscall, struct file *file,
					       unsigned int n, struct ixs_traced_call *call)
{
	if (syscall->form->op == IXSTAT_OP_LOCK)
		return ixs_describe_lock(syscall, file, call);
	call->argument = detail_of(syscall, syscall->form->detail, n, file);
	/* preadv2() and pwritev2() take -1 for the file's own position. */
	if (unlikely(call->argument == U64_MAX) && syscall->form->detail == IXS_SPLIT) {
		call->op = call->op == IXSTAT_OP_PREAD ? IXSTAT_OP_READ : IXSTAT_OP_WRITE;
		call->argument = detail_of(syscall, IXS_POSITION, 0, file);
	}
}

#endif
