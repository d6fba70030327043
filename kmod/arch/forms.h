/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a traced system call keeps its files and paths. */
#ifndef IXS_FORMS_H
#define IXS_FORMS_H

#include <linux/types.h>

/* What a form's argument is, where that is not just a register. */
enum ixs_detail {
	IXS_NOTHING,
	IXS_REGISTER,
	IXS_WIDE,		/* a 32-bit call has it in two registers */
	IXS_SPLIT,		/* likewise, but never aligned to an even one */
	IXS_POSITION,		/* the file's, before this call moved it */
	IXS_BY_POINTER,		/* likewise, or where a pointer says */
	IXS_BY_LONG_POINTER,	/* of the caller's size */
	IXS_NEW_POSITION,
	IXS_NEW_SIZE,
	IXS_PAGES,
	IXS_OPEN_HOW,
	IXS_CREAT_FLAGS,
	IXS_DATA_ALONE,
	IXS_UNLINK_FLAGS,
	IXS_NEW_DIRECTORY,
	IXS_VARIANT,		/* the form has it in place of a register's number */
	IXS_ALLOCATED,
	IXS_ADVICE,		/* with no register, to read ahead */
	IXS_FLOCK,
	IXS_FCNTL,
	IXS_IOCTL,
	IXS_SUBMITTED,		/* AIO requests */
	IXS_COLLECTED,		/* their results */
	IXS_RING,		/* io_uring's requests come by probes of their own */
};

#define IXS_V(variant)	IXSTAT_VARIANT_##variant

/*
 * X(form, op, descriptor, path, argument, detail, second descriptor, second path).
 * The numbers count the call's arguments from 1, and 0 is none. A copy has its
 * target as the second descriptor, and that one's offset after it.
 */
#define IXS_FORMS(X)							\
	X(READ,		READ,		1, 0, 0, POSITION,	0, 0)	\
	X(WRITE,	WRITE,		1, 0, 0, POSITION,	0, 0)	\
	X(PREAD,	PREAD,		1, 0, 4, WIDE,		0, 0)	\
	X(PWRITE,	PWRITE,		1, 0, 4, WIDE,		0, 0)	\
	X(PREADV,	PREAD,		1, 0, 4, SPLIT,		0, 0)	\
	X(PWRITEV,	PWRITE,		1, 0, 4, SPLIT,		0, 0)	\
	X(SENDFILE,	COPY_FROM,	2, 0, 3, BY_LONG_POINTER, 1, 0)	\
	X(SENDFILE64,	COPY_FROM,	2, 0, 3, BY_POINTER,	1, 0)	\
	X(SPLICE,	COPY_FROM,	1, 0, 2, BY_POINTER,	3, 4)	\
	X(SEEK,		SEEK,		1, 0, 0, NEW_POSITION,	0, 0)	\
	X(OPEN,		OPEN,		0, 1, 2, REGISTER,	0, 0)	\
	X(CREAT,	OPEN,		0, 1, 0, CREAT_FLAGS,	0, 0)	\
	X(OPENAT,	OPEN,		1, 2, 3, REGISTER,	0, 0)	\
	X(OPENAT2,	OPEN,		1, 2, 3, OPEN_HOW,	0, 0)	\
	X(OPEN_HANDLE,	OPEN,		0, 0, 3, REGISTER,	0, 0)	\
	X(CLOSE,	CLOSE,		1, 0, 1, REGISTER,	0, 0)	\
	X(IO_SUBMIT,	AWAIT,		0, 0, 3, SUBMITTED,	0, 0)	\
	X(IO_GETEVENTS,	AWAIT,		0, 0, 4, COLLECTED,	0, 0)	\
	X(URING_ENTER,	AWAIT,		0, 0, 0, RING,		0, 0)	\
	X(STAT,		STAT,		0, 1, 0, NOTHING,	0, 0)	\
	X(STATAT,	STAT,		1, 2, 0, NOTHING,	0, 0)	\
	X(FSTAT,	STAT,		1, 0, 0, NOTHING,	0, 0)	\
	X(ACCESS,	ACCESS,		0, 1, 0, NOTHING,	0, 0)	\
	X(ACCESSAT,	ACCESS,		1, 2, 0, NOTHING,	0, 0)	\
	X(FSYNC,	SYNC,		1, 0, 0, NOTHING,	0, 0)	\
	X(FDATASYNC,	SYNC,		1, 0, 0, DATA_ALONE,	0, 0)	\
	X(SYNC,		SYNC,		0, 0, 0, NOTHING,	0, 0)	\
	X(READDIR,	READDIR,	1, 0, 0, NOTHING,	0, 0)	\
	X(MMAP,		MMAP,		5, 0, 6, REGISTER,	0, 0)	\
	X(MMAP2,	MMAP,		5, 0, 6, PAGES,		0, 0)	\
	X(TRUNCATE,	TRUNCATE,	0, 1, 2, REGISTER,	0, 0)	\
	X(TRUNCATE64,	TRUNCATE,	0, 1, 2, WIDE,		0, 0)	\
	X(FTRUNCATE,	TRUNCATE,	1, 0, 0, NEW_SIZE,	0, 0)	\
	X(MKDIR,	MKDIR,		0, 1, 0, NOTHING,	0, 0)	\
	X(MKDIRAT,	MKDIR,		1, 2, 0, NOTHING,	0, 0)	\
	X(RMDIR,	RMDIR,		0, 1, 0, NOTHING,	0, 0)	\
	X(UNLINK,	UNLINK,		0, 1, 0, NOTHING,	0, 0)	\
	X(UNLINKAT,	UNLINK,		1, 2, 3, UNLINK_FLAGS,	0, 0)	\
	X(RENAME,	RENAME,		0, 1, 0, NOTHING,	0, 2)	\
	X(RENAMEAT,	RENAME,		1, 2, 0, NOTHING,	3, 4)	\
	X(RENAMEAT2,	RENAME,		1, 2, 5, REGISTER,	3, 4)	\
	X(LINK,		LINK,		0, 1, 0, NOTHING,	0, 2)	\
	X(LINKAT,	LINK,		1, 2, 0, NOTHING,	3, 4)	\
	X(SYMLINK,	SYMLINK,	0, 2, 0, NOTHING,	0, 1)	\
	X(SYMLINKAT,	SYMLINK,	2, 3, 0, NOTHING,	0, 1)	\
	X(CHANGEAT,	CHANGE,		1, 2, 0, NOTHING,	0, 0)	\
	X(CHMOD,	CHANGE,		0, 1, IXS_V(CHMOD), VARIANT, 0, 0) \
	X(CHMODAT,	CHANGE,		1, 2, IXS_V(CHMOD), VARIANT, 0, 0) \
	X(FCHMOD,	CHANGE,		1, 0, IXS_V(CHMOD), VARIANT, 0, 0) \
	X(CHOWN,	CHANGE,		0, 1, IXS_V(CHOWN), VARIANT, 0, 0) \
	X(CHOWNAT,	CHANGE,		1, 2, IXS_V(CHOWN), VARIANT, 0, 0) \
	X(FCHOWN,	CHANGE,		1, 0, IXS_V(CHOWN), VARIANT, 0, 0) \
	X(UTIME,	CHANGE,		0, 1, IXS_V(UTIME), VARIANT, 0, 0) \
	X(UTIMEAT,	CHANGE,		1, 2, IXS_V(UTIME), VARIANT, 0, 0) \
	X(MKNOD,	CHANGE,		0, 1, IXS_V(MKNOD), VARIANT, 0, 0) \
	X(MKNODAT,	CHANGE,		1, 2, IXS_V(MKNOD), VARIANT, 0, 0) \
	X(SETXATTR,	CHANGE,		0, 1, IXS_V(XATTR), VARIANT, 0, 0) \
	X(SETXATTRAT,	CHANGE,		1, 2, IXS_V(XATTR), VARIANT, 0, 0) \
	X(FSETXATTR,	CHANGE,		1, 0, IXS_V(XATTR), VARIANT, 0, 0) \
	X(FALLOCATE,	CHANGE,		1, 0, 0, ALLOCATED,	0, 0)	\
	X(READLINK,	LOOKUP,		0, 1, IXS_V(READLINK), VARIANT, 0, 0) \
	X(READLINKAT,	LOOKUP,		1, 2, IXS_V(READLINK), VARIANT, 0, 0) \
	X(STATFS,	LOOKUP,		0, 1, IXS_V(STATFS), VARIANT, 0, 0) \
	X(GETXATTR,	LOOKUP,		0, 1, IXS_V(XATTR), VARIANT, 0, 0) \
	X(GETXATTRAT,	LOOKUP,		1, 2, IXS_V(XATTR), VARIANT, 0, 0) \
	X(FSTATFS,	LOOKUP,		1, 0, IXS_V(STATFS), VARIANT, 0, 0) \
	X(FGETXATTR,	LOOKUP,		1, 0, IXS_V(XATTR), VARIANT, 0, 0) \
	X(IOCTL,	LOOKUP,		1, 0, 2, IOCTL,		0, 0)	\
	X(FLOCK,	LOCK,		1, 0, 2, FLOCK,		0, 0)	\
	X(FCNTL,	LOCK,		1, 0, 2, FCNTL,		0, 0)	\
	X(LOOKUPAT,	LOOKUP,		1, 2, IXS_V(WALK), VARIANT, 0, 0) \
	X(WATCH,	LOOKUP,		0, 2, IXS_V(WALK), VARIANT, 0, 0) \
	X(CHDIR,	LOOKUP,		0, 1, 0, NEW_DIRECTORY,	0, 0)	\
	X(FADVISE,	LOOKUP,		1, 0, 4, ADVICE,	0, 0)	\
	X(READAHEAD,	LOOKUP,		1, 0, 0, ADVICE,	0, 0)	\
	X(EXEC,		EXEC,		0, 1, 0, NOTHING,	0, 0)	\
	X(EXECAT,	EXEC,		1, 2, 0, NOTHING,	0, 0)

#define IXS_ENUM_FORM(form, ...)	IXS_FORM_##form,

enum ixs_form_id {
	IXS_FORM_NONE,
	IXS_FORMS(IXS_ENUM_FORM)
};

#endif
