// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "cmd/replay/calls.h"
#include "cmd/replay/tree.h"
#include "lib/clock.h"

#define USUAL_LISTING	32768	/* what the C library asks for */
#define LONGEST_ENTRY	280
#define ATTRIBUTE	"user.ixstat"
#define NO_SUCH_MODE	(-1)
#define TRIALS		100

#define TIMED(tools, call) ({							\
	uint64_t began_ = monotonic_ns();					\
	int64_t result_ = (int64_t)(call);					\
										\
	result_ = result_ == -1 ? -errno : result_;				\
	(tools)->took_ns = monotonic_ns() - began_;				\
	result_;								\
})

/* For the calls that take no directory, and so need the process's own. */
static pthread_mutex_t directory_lock = PTHREAD_MUTEX_INITIALIZER;

void fill_with_noise(void *memory, size_t size, uint64_t *seed)
{
	for (uint64_t *word = memory; size >= sizeof(*word); size -= sizeof(*word)) {
		*seed = *seed * 6364136223846793005ULL + 1;
		*word++ = *seed ^ *seed >> 32;
	}
}

uint64_t calls_overhead_ns(void)
{
	uint64_t least = UINT64_MAX;
	struct tools tools;

	for (int i = 0; i < TRIALS; i++) {
		TIMED(&tools, getppid());
		least = min_u64(least, tools.took_ns);
	}
	return least;
}

size_t calls_buffer_size(uint64_t largest_read)
{
	return max_u64(whole_blocks(largest_read), USUAL_LISTING);
}

static void close_unseen(int fd)
{
	if (close_range(fd, fd, 0))
		close(fd);
}

static int descriptor(const struct tools *tools, const struct handle *handle)
{
	return tools->descriptors[handle->index] ?: -1;
}

void calls_release(struct tools *tools, const struct handle *handle)
{
	if (tools->descriptors[handle->index])
		close_unseen(tools->descriptors[handle->index]);
	tools->descriptors[handle->index] = 0;
}

static void set_descriptor(struct tools *tools, const struct handle *handle, int fd)
{
	calls_release(tools, handle);
	tools->descriptors[handle->index] = fd;
	tools->positions[handle->index] = 0;
}

int calls_adopt(struct tools *tools, const struct handle *handle)
{
	int fd = openat(tools->root, handle->path, handle->flags | O_NOFOLLOW);

	if (fd < 0)
		return -errno;
	set_descriptor(tools, handle, fd);
	return 0;
}

static void leave_base(struct tools *tools)
{
	if (tools->base)
		close_unseen(tools->base_fd);
	tools->base = NULL;
}

/* Unlike an open with O_PATH, open_tree() adds nothing to a trace's counts. */
static int base_of(struct tools *tools, const struct act *act)
{
	if (!act->base)
		return tools->root;
	if (act->base == tools->base)
		return tools->base_fd;
	leave_base(tools);
	tools->base_fd = (int)syscall(SYS_open_tree, tools->root, act->base_path, 0);
	if (tools->base_fd < 0)
		tools->base_fd = openat(tools->root, act->base_path, O_PATH);
	tools->base = tools->base_fd < 0 ? NULL : act->base;
	return tools->base_fd;
}

/* A read that ended with the file had asked for more, as far as anyone can tell. */
static size_t size_asked(const struct act *act, uint64_t offset)
{
	if (!op_reads(act->op) || offset + act->result < act->file_size)
		return act->result;
	return whole_blocks(act->result ?: 1);
}

static uint64_t *position_at(struct tools *tools, const struct act *act, uint64_t offset)
{
	uint64_t *position = &tools->positions[act->handle->index];

	return op_advances(act->op) && *position == offset ? position : NULL;
}

static int64_t transfer(struct tools *tools, const struct act *act, int fd, uint64_t offset)
{
	uint64_t *position = position_at(tools, act, offset);
	size_t size = size_asked(act, offset);
	int64_t result;

	if (op_reads(act->op) && position)
		result = TIMED(tools, read(fd, tools->buffer, size));
	else if (op_reads(act->op))
		result = TIMED(tools, pread(fd, tools->buffer, size, offset));
	else if (position || (act->op == IXSTAT_OP_WRITE && act->handle->flags & O_APPEND))
		result = TIMED(tools, write(fd, tools->data, size));
	else
		result = TIMED(tools, pwrite(fd, tools->data, size, offset));
	if (position && result > 0)
		*position += result;
	return result;
}

int64_t calls_copy(struct tools *tools, const struct step *step, uint64_t n)
{
	uint64_t *positions[2];
	off64_t offsets[2];
	int64_t result;
	int fds[2];

	for (int i = 0; i < 2; i++) {
		const struct act *act = &step->acts[i];

		if (act->opens_handle && !n)
			calls_adopt(tools, act->handle);
		fds[i] = descriptor(tools, act->handle);
		offsets[i] = (off64_t)(act->argument + n * act->stride);
		positions[i] = position_at(tools, act, offsets[i]);
	}
	result = TIMED(tools, copy_file_range(fds[0], positions[0] ? NULL : &offsets[0],
					      fds[1], positions[1] ? NULL : &offsets[1],
					      size_asked(step->acts, offsets[0]), 0));
	for (int i = 0; i < 2; i++)
		if (positions[i] && result > 0)
			*positions[i] += result;
	return result;
}

/* A directory's positions mean nothing on another file system. */
static int64_t seek(struct tools *tools, const struct handle *handle, int fd, uint64_t offset)
{
	bool stays = offset && handle->node->type == NODE_DIRECTORY;
	int64_t result = TIMED(tools, lseek(fd, stays ? 0 : offset, stays ? SEEK_CUR : SEEK_SET));

	if (result >= 0)
		tools->positions[handle->index] = result;
	return result;
}

/* A result just short of a power of two has filled its buffer. */
static size_t listing_asked(const struct tools *tools, uint64_t result)
{
	size_t size = 2048;

	while (size < result)
		size *= 2;
	return min_u64(size - result > LONGEST_ENTRY ? max_u64(size, USUAL_LISTING) : size,
		       tools->buffer_size);
}

static void unmap(struct tools *tools)
{
	if (tools->mapping.handle)
		munmap(tools->mapping.address, tools->mapping.length);
	tools->mapping.handle = NULL;
}

void calls_put_down(struct tools *tools)
{
	leave_base(tools);
	unmap(tools);
}

/* A loader maps a whole library, and then each segment over its part, which costs twice as much. */
static int64_t map(struct tools *tools, const struct act *act, int fd, uint64_t offset)
{
	struct mapping *last = &tools->mapping;
	size_t length = act->result;
	int64_t result;

	if (act->handle == last->handle && offset && offset < last->length &&
	    length <= last->length - offset)
		return TIMED(tools, mmap(last->address + offset, length, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, offset));
	unmap(tools);
	result = TIMED(tools, last->address = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, offset));
	last->handle = result < 0 ? NULL : act->handle;
	last->length = length;
	return result;
}

static int advise(int fd, uint64_t argument, off_t length)
{
	errno = posix_fadvise(fd, argument - argument % BLOCK, length,
			      argument % BLOCK >> IXSTAT_VARIANT_BITS);
	return errno ? -1 : 0;
}

static int64_t close_handle(struct tools *tools, const struct step *step, const struct act *act,
			    uint64_t n)
{
	bool is_reopened = act != step->acts && step->acts->op == IXSTAT_OP_OPEN &&
			   step->acts->handle == act->handle;
	bool keeps = n + 1 < step->count ? !is_reopened : act->keeps_handle;
	int fd = descriptor(tools, act->handle), copy = keeps ? dup(fd) : 0;
	int64_t result = TIMED(tools, close(fd));

	tools->descriptors[act->handle->index] = copy < 0 ? 0 : copy;
	unmap(tools);
	return result;
}

/* Whatever they were, modes stay private and owners stay the same. */
static int64_t change(struct tools *tools, const struct act *act, int fd, const char *path)
{
	int flags = act->on_link ? AT_SYMLINK_NOFOLLOW : 0;
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = time(NULL) - 1 } };
	uid_t uid;
	gid_t gid;

	switch (act->variant) {
	case IXSTAT_VARIANT_CHMOD:
		return TIMED(tools, path ? fchmodat(fd, path, S_IRWXU, 0) : fchmod(fd, S_IRWXU));
	case IXSTAT_VARIANT_CHOWN:
		uid = geteuid();
		gid = getegid();
		return TIMED(tools, path ? fchownat(fd, path, uid, gid, flags) : fchown(fd, uid, gid));
	case IXSTAT_VARIANT_MKNOD:
		return TIMED(tools, mknodat(fd, act->path, S_IFREG | S_IRUSR | S_IWUSR, 0));
	default:
		return TIMED(tools, path ? utimensat(fd, path, times, flags) : futimens(fd, times));
	}
}

static int64_t on_handle(struct tools *tools, const struct act *act, uint64_t argument)
{
	int fd = descriptor(tools, act->handle);
	struct stat status;

	if (act->manner == IMITATE)
		return TIMED(tools, lseek(fd, 0, NO_SUCH_MODE));
	switch (act->op) {
	case IXSTAT_OP_SEEK:
		return seek(tools, act->handle, fd, argument);
	case IXSTAT_OP_STAT:
		return TIMED(tools, fstat(fd, &status));
	case IXSTAT_OP_SYNC:
		return TIMED(tools, argument ? fdatasync(fd) : fsync(fd));
	case IXSTAT_OP_READDIR:
		return TIMED(tools, syscall(SYS_getdents64, fd, tools->buffer,
					    listing_asked(tools, act->result)));
	case IXSTAT_OP_MMAP:
		return map(tools, act, fd, argument);
	case IXSTAT_OP_LOOKUP:
		return TIMED(tools, advise(fd, argument, act->result));
	case IXSTAT_OP_TRUNCATE:
		return TIMED(tools, ftruncate(fd, argument));
	case IXSTAT_OP_CHANGE:
		if (act->variant == IXSTAT_VARIANT_ALLOCATE)
			return TIMED(tools, fallocate(fd, argument >> IXSTAT_VARIANT_BITS ? 0 :
						      FALLOC_FL_KEEP_SIZE, 0,
						      argument >> IXSTAT_VARIANT_BITS ?: 1));
		if (act->variant == IXSTAT_VARIANT_XATTR)
			return TIMED(tools, fsetxattr(fd, ATTRIBUTE, "", 0, 0));
		return change(tools, act, fd, NULL);
	default:
		return transfer(tools, act, fd, argument);
	}
}

static int64_t from_directory(struct tools *tools, const struct act *act)
{
	const char *path = act->path;
	struct statfs status;

	if (act->op == IXSTAT_OP_TRUNCATE)
		return TIMED(tools, truncate(path, act->argument));
	if (act->op == IXSTAT_OP_CHANGE)
		return TIMED(tools, setxattr(path, ATTRIBUTE, "", 0, 0));
	if (act->variant == IXSTAT_VARIANT_CHDIR)
		return TIMED(tools, chdir(path));
	if (act->variant == IXSTAT_VARIANT_STATFS)
		return TIMED(tools, statfs(path, &status));
	if (act->result == -ENODATA)
		return TIMED(tools, lgetxattr(path, ATTRIBUTE ".absent", NULL, 0));
	return TIMED(tools, (act->on_link ? llistxattr : listxattr)(path, NULL, 0));
}

static int64_t in_directory(struct tools *tools, const struct act *act, int base)
{
	int64_t result;

	pthread_mutex_lock(&directory_lock);
	result = fchdir(base) ? -errno : from_directory(tools, act);
	pthread_mutex_unlock(&directory_lock);
	return result;
}

static int64_t open_path(struct tools *tools, const struct act *act, int base)
{
	int flags = (int)(act->argument & ~IXSTAT_OPEN_CREATED);
	int64_t fd = TIMED(tools, openat(base, act->path, flags, S_IRUSR | S_IWUSR));

	if (fd >= 0 && act->handle)
		set_descriptor(tools, act->handle, (int)fd);
	else if (fd >= 0)
		close_unseen((int)fd);
	return fd;
}

static int64_t on_path(struct tools *tools, const struct act *act)
{
	int base = base_of(tools, act), base2 = act->path2_from_root ? tools->root : base;
	const char *path = act->path;
	struct stat status;
	char text[PATH_MAX];

	/* A new process has yet to map the plan, and that is no part of the call. */
	(void)*(const volatile char *)path;
	if (act->manner == IMITATE)
		return TIMED(tools, syscall(SYS_faccessat, base, path, NO_SUCH_MODE));
	switch (act->op) {
	case IXSTAT_OP_OPEN:
		return open_path(tools, act, base);
	case IXSTAT_OP_STAT:
		return TIMED(tools, fstatat(base, path, &status, act->on_link ? AT_SYMLINK_NOFOLLOW : 0));
	case IXSTAT_OP_ACCESS:
	case IXSTAT_OP_EXEC:
		return TIMED(tools, act->on_link ? faccessat(base, path, F_OK, AT_SYMLINK_NOFOLLOW) :
						   syscall(SYS_faccessat, base, path, F_OK));
	case IXSTAT_OP_MKDIR:
		return TIMED(tools, mkdirat(base, path, S_IRWXU));
	case IXSTAT_OP_RMDIR:
		return TIMED(tools, unlinkat(base, path, AT_REMOVEDIR));
	case IXSTAT_OP_UNLINK:
		return TIMED(tools, unlinkat(base, path, 0));
	case IXSTAT_OP_RENAME:
		/* The third flag would make a device. */
		return TIMED(tools, renameat2(base, path, base2, act->path2,
					      act->argument & (RENAME_NOREPLACE | RENAME_EXCHANGE)));
	case IXSTAT_OP_LINK:
		return TIMED(tools, linkat(base, path, base2, act->path2, 0));
	case IXSTAT_OP_SYMLINK:
		return TIMED(tools, symlinkat(act->path2, base, path));
	case IXSTAT_OP_CHANGE:
		if (act->variant != IXSTAT_VARIANT_XATTR || act->on_link)
			return change(tools, act, base, path);
		return in_directory(tools, act, base);
	default:
		if (act->variant == IXSTAT_VARIANT_READLINK)
			return TIMED(tools, readlinkat(base, path, text, sizeof(text)));
		return in_directory(tools, act, base);
	}
}

int64_t calls_perform(struct tools *tools, const struct step *step, const struct act *act, uint64_t n)
{
	if (act->opens_handle && !n)
		calls_adopt(tools, act->handle);
	if (!act->handle || act->op == IXSTAT_OP_OPEN)
		return on_path(tools, act);
	if (act->op == IXSTAT_OP_CLOSE && act->manner == PERFORM)
		return close_handle(tools, step, act, n);
	return on_handle(tools, act, act->argument + n * act->stride);
}

/* Where a listing is cut depends on the order that a file system keeps. */
bool calls_agree(const struct act *act, int64_t result)
{
	if (act->result < 0 || result < 0 || op_reads(act->op) || op_writes(act->op))
		return result == act->result;
	return act->op != IXSTAT_OP_READDIR || !result == !act->result;
}
