// SPDX-License-Identifier: GPL-2.0-only
/* What a traced task's calls did, and to which files. */
#include <linux/fadvise.h>
#include <linux/mman.h>
#include <linux/uaccess.h>
#include <trace/events/syscalls.h>

#include "arch/calls.h"
#include "probes/emit.h"
#include "probes/traced.h"
#include "trace/mute.h"
#include "trace/pack.h"

#define FORM(form, op, fd, path, argument, detail, fd2, path2) \
	[IXS_FORM_##form] = { IXSTAT_OP_##op, fd, path, argument, IXS_##detail, fd2, path2 },

static const struct form {
	u8 op, fd, path, argument, detail, fd2, path2;
} __aligned(8) forms[] = { IXS_FORMS(FORM) };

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

static __always_inline u64 name_path(struct ixs_thread *thread, const struct syscall *syscall,
				     unsigned int fd, unsigned int path)
{
	unsigned long from = argument(syscall, path);
	struct ixs_text text = {};

	if (unlikely(syscall->result == -EFAULT))
		return IXS_NO_FILE;
	/* A chdir's path was relative to the directory that the task has now left. */
	if (likely(from) && (syscall->form->detail != IXS_NEW_DIRECTORY || syscall->result))
		text = ixs_fetch_path(thread->trace, from);
	if (unlikely(text.length < 0))
		return 0;
	return ixs_name_fetched(thread, fd ? argument(syscall, fd) : AT_FDCWD, text, syscall->walked,
				IXS_ROUTINE);
}

static u64 peek(unsigned long from, size_t size)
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

static __always_inline void describe_on_file(struct ixs_thread *thread, const struct syscall *syscall,
					     struct ixs_traced_call *call, unsigned int fd,
					     unsigned int n)
{
	bool held;
	struct file *file = ixs_hold(argument(syscall, fd), &held);

	call->name = ixs_name_open(thread, argument(syscall, fd), file, moves_data(call->op));
	if (call->name != IXS_NO_FILE)
		call->argument = detail_of(syscall, syscall->form->detail, n, file);
	/* preadv2() and pwritev2() take -1 for the file's own position. */
	if (unlikely(call->argument == U64_MAX) && syscall->form->detail == IXS_SPLIT) {
		call->op = call->op == IXSTAT_OP_PREAD ? IXSTAT_OP_READ : IXSTAT_OP_WRITE;
		call->argument = detail_of(syscall, IXS_POSITION, 0, file);
	}
	ixs_release(file, held);
}

/* Emits the source, and leaves the target in @call. The target gets the time if it is a file. */
static noinline void describe_copy(struct ixs_thread *thread, const struct syscall *syscall,
				   struct ixs_traced_call *call)
{
	const struct form *form = syscall->form;
	struct ixs_traced_call from = *call;

	call->op = IXSTAT_OP_COPY_TO;
	describe_on_file(thread, syscall, &from, form->fd, form->argument);
	describe_on_file(thread, syscall, call, form->fd2, form->path2);
	if (call->name != IXS_NO_FILE)
		from.ended = from.began;
	ixs_emit(thread, &from);
}

static __always_inline void describe_opened(struct ixs_thread *thread, const struct syscall *syscall,
					    struct ixs_traced_call *call)
{
	struct file *file;
	bool held;

	call->argument &= IXSTAT_OPEN_CREATED - 1;
	if (call->result < 0)
		return;
	file = ixs_hold(call->result, &held);
	call->other = ixs_name_open(thread, call->result, file, false);
	if (file && (file->f_mode & FMODE_CREATED))
		call->argument |= IXSTAT_OPEN_CREATED;
	ixs_release(file, held);
	if (!syscall->form->path)
		call->name = call->other;
}

static noinline u64 name_second(struct ixs_thread *thread, const struct syscall *syscall)
{
	const struct form *form = syscall->form;
	long length;

	if (form->op != IXSTAT_OP_SYMLINK)
		return name_path(thread, syscall, form->fd2, form->path2);
	length = ixs_fetch_text(argument(syscall, form->path2), PATH_MAX);
	return length < 0 ? 0 : ixs_name_text(thread->trace, length, IXS_ROUTINE);
}

static __always_inline void describe_on_path(struct ixs_thread *thread, const struct syscall *syscall,
					     struct ixs_traced_call *call)
{
	const struct form *form = syscall->form;

	/* A successful exec has wiped its arguments, even if it was not emitted. */
	if (form->op == IXSTAT_OP_EXEC && call->result >= 0)
		return;
	if (form->path)
		call->name = name_path(thread, syscall, form->fd, form->path);
	call->argument = detail_of(syscall, form->detail, form->argument, NULL);
	call->other = IXS_NO_FILE;
	if (form->op == IXSTAT_OP_OPEN)
		describe_opened(thread, syscall, call);
	else if (form->path2)
		call->other = name_second(thread, syscall);
	else if (form->detail == IXS_UNLINK_FLAGS && (argument(syscall, form->argument) & AT_REMOVEDIR))
		call->op = IXSTAT_OP_RMDIR;
	if (form->op == IXSTAT_OP_LOOKUP)
		call->result = min_t(s64, call->result, 0);

	if (!call->other && call->name != IXS_NO_FILE)
		call->name = 0;
	if (call->other == IXS_NO_FILE)
		call->other = 0;
}

static __always_inline void describe_on_descriptor(struct ixs_thread *thread,
						   const struct syscall *syscall,
						   struct ixs_traced_call *call)
{
	const struct form *form = syscall->form;

	if (form->op == IXSTAT_OP_CLOSE) {
		if (thread->entered)
			call->name = thread->closing;
		if (call->name != IXS_NO_FILE && !ixs_name_is_known(thread->trace, call->name))
			call->name = 0;
		call->argument = (u32)argument(syscall, form->fd);
		return;
	}
	if (form->op == IXSTAT_OP_MMAP) {
		if (argument(syscall, 4) & MAP_ANONYMOUS)
			return;
		call->result = IS_ERR_VALUE(call->result) ? call->result : argument(syscall, 2);
	}
	if (form->detail == IXS_ADVICE && !call->result)
		call->result = min_t(u64, argument(syscall, 3), S64_MAX);
	if (form->op == IXSTAT_OP_SEEK && !IS_ERR_VALUE(call->result))
		call->result = 0;
	describe_on_file(thread, syscall, call, form->fd, form->argument);
}

/* Returns whether there is anything to emit. */
static __always_inline bool describe(struct ixs_thread *thread, const struct syscall *syscall,
				     struct ixs_traced_call *call)
{
	const struct form *form = syscall->form;

	/* After an exec into another ABI, its number may be that of some other call. */
	if (unlikely(thread->entered == IXS_EXEC_EMITTED))
		return false;
	if (form->op == IXSTAT_OP_SYNC && !form->fd)
		return true;
	call->name = IXS_NO_FILE;
	if (form->path || form->op == IXSTAT_OP_OPEN)
		describe_on_path(thread, syscall, call);
	else if (form->fd2)
		describe_copy(thread, syscall, call);
	else
		describe_on_descriptor(thread, syscall, call);
	return ixs_can_emit(thread, call->name);
}

/* Interrupts on. */
static __always_inline void emit(struct ixs_thread *thread, const struct ixs_tally *tally,
				 const struct syscall *syscall, u64 now)
{
	struct ixs_traced_call call = ixs_call_for(tally, syscall->form->op, thread->entered, now);
	bool described;

	call.result = syscall->result;
	described = describe(thread, syscall, &call);
	thread->entered = 0;
	if (unlikely(!described))
		return;
	raw_spin_lock_irq(&thread->lock);
	ixs_pack(thread, &call);
	raw_spin_unlock_irq(&thread->lock);
}

noinline void ixs_trace_any_syscall(const struct ixs_tally *tally, struct pt_regs *regs, long result,
				    struct super_block *walked)
{
	bool is_32 = ixs_call_is_32(current);
	struct syscall syscall = { regs, &forms[ixs_form_of(regs, is_32)], walked, result, is_32 };
	struct ixs_thread *thread;
	u64 now;

	if (syscall.form == &forms[IXS_FORM_NONE] || result == -ENOSYS)
		return;
	now = ixs_ticks();
	ixs_for_each_seen(thread)
		emit(thread, tally, &syscall, now);
}

/* The commonest forms get a copy of emit() each, which their constants make half as costly. */
#define EMITTER(form)										\
static noinline notrace void emit_##form(const struct ixs_tally *tally, struct pt_regs *regs,	\
					 long result, struct super_block *walked,		\
					 struct ixs_thread *thread)				\
{												\
	u64 now = ixs_ticks();									\
												\
	emit(thread, tally, &(struct syscall){ regs, &forms[IXS_FORM_##form], walked, result }, now); \
}

EMITTER(READ)
EMITTER(WRITE)
EMITTER(PREAD)
EMITTER(PWRITE)
EMITTER(OPENAT)
EMITTER(CLOSE)
EMITTER(STATAT)

notrace void ixs_trace_syscall(const struct ixs_tally *tally, struct pt_regs *regs, long result,
			       struct super_block *walked)
{
	struct ixs_thread *thread = ixs_sole_seen();

	if (unlikely(!thread || result == -ENOSYS))
		return ixs_trace_any_syscall(tally, regs, result, walked);
	switch (ixs_form_of(regs, false)) {
	case IXS_FORM_READ:
		return emit_READ(tally, regs, result, walked, thread);
	case IXS_FORM_WRITE:
		return emit_WRITE(tally, regs, result, walked, thread);
	case IXS_FORM_PREAD:
		return emit_PREAD(tally, regs, result, walked, thread);
	case IXS_FORM_PWRITE:
		return emit_PWRITE(tally, regs, result, walked, thread);
	case IXS_FORM_OPENAT:
		return emit_OPENAT(tally, regs, result, walked, thread);
	case IXS_FORM_CLOSE:
		return emit_CLOSE(tally, regs, result, walked, thread);
	case IXS_FORM_STATAT:
		return emit_STATAT(tally, regs, result, walked, thread);
	default:
		return ixs_trace_any_syscall(tally, regs, result, walked);
	}
}

static u64 name_of_request(struct ixs_thread *thread, struct file *file, unsigned int *walks_left)
{
	u32 place = hash_ptr(file, 8);

	if (!ixs_is_name_cached(thread, place, file)) {
		if (!*walks_left)
			return 0;
		--*walks_left;
		return ixs_name_uncached(thread, place, file, false);
	}
	return ixs_cached_name(thread, place)->serial;
}

void ixs_trace_request(enum ixstat_op op, struct file *file, u64 offset, long result,
		       unsigned int *walks_left)
{
	struct ixs_traced_call call;
	struct ixs_thread *thread;

	/* An exiting task may complete requests after it has given up its root. */
	if (!file || !current->fs || (op != IXSTAT_OP_SYNC && !ixs_holds_data(file)))
		return;
	ixs_for_each_seen(thread) {
		call = ixs_call_for(this_cpu_read(ixs_cpus->tally), op, 0, ixs_ticks());
		call.name = name_of_request(thread, file, walks_left);
		call.argument = offset;
		call.result = result;
		ixs_emit(thread, &call);
	}
}

void ixs_trace_request_on(enum ixstat_op op, u32 fd, u64 offset, long result,
			  unsigned int *walks_left)
{
	bool held;
	struct file *file = ixs_hold(fd, &held);

	ixs_trace_request(op, file, offset, result, walks_left);
	ixs_release(file, held);
}

/* The file will be gone by its exit. */
static noinline void note_closing(struct ixs_cpu *cpu, u32 fd)
{
	struct ixs_thread *thread;

	ixs_cpu_tally(cpu, current);	/* its owner may have changed since its last call */
	ixs_for_each_seen(thread)
		thread->closing = ixs_name_descriptor(thread, fd);
}

static __always_inline bool can_be_muted(enum ixs_form_id id)
{
	return (id >= IXS_FORM_READ && id <= IXS_FORM_PWRITEV) || id == IXS_FORM_SEEK;
}

static noinline void note_any_entry(struct ixs_cpu *cpu, struct pt_regs *regs)
{
	bool is_32 = ixs_call_is_32(current);
	enum ixs_form_id id = ixs_form_of(regs, is_32);
	struct ixs_thread *thread;
	u64 now;

	if (!id)
		return;
	if (id == IXS_FORM_CLOSE)
		note_closing(cpu, ixs_call_argument(regs, is_32, 0));
	now = ixs_ticks();
	ixs_for_each_seen(thread) {
		thread->entered = now;
		if (unlikely(READ_ONCE(thread->lead)) && can_be_muted(id))
			ixs_gap_begin(cpu, thread);
	}
}

static noinline notrace void note_time(struct ixs_thread *thread)
{
	thread->entered = ixs_ticks();
}

static __always_inline void note_entry(struct ixs_cpu *cpu, struct pt_regs *regs)
{
	enum ixs_form_id id = ixs_form_of(regs, false);
	struct ixs_thread *thread;

	if (ixs_call_is_32(current) || id == IXS_FORM_CLOSE)
		return note_any_entry(cpu, regs);
	if (!id)
		return;
	thread = ixs_sole_seen();
	if (unlikely(!thread || READ_ONCE(thread->lead)))
		return note_any_entry(cpu, regs);
	note_time(thread);
}

static __always_inline bool ends_gap(struct ixs_tally *tally, struct pt_regs *regs)
{
	bool is_32 = ixs_call_is_32(current);
	enum ixs_form_id id = ixs_form_of(regs, is_32);
	enum ixs_call class;

	if (can_be_muted(id))
		return !--tally->gap_left;
	class = ixs_call_of(regs, is_32);
	return id || class == IXS_CALL_AIO_SUBMIT || class == IXS_CALL_URING_ENTER;
}

static noinline void end_gap(struct ixs_cpu *cpu, struct pt_regs *regs)
{
	ixs_gaps_end(cpu->tally);
	note_any_entry(cpu, regs);
}

static noinline void note_entry_in_gap(struct ixs_cpu *cpu, struct pt_regs *regs)
{
	if (unlikely(ends_gap(cpu->tally, regs)))
		end_gap(cpu, regs);
}

/* Task context, interrupts on. Every task pays for this while any is traced. */
static notrace void on_sys_enter(void *data, struct pt_regs *regs, long nr)
{
	struct ixs_cpu *cpu;

	ixs_syscall_probe_begin();
	cpu = ixs_probe_cpu(data);
	if (ixs_is_traced(cpu))
		note_entry(cpu, regs);
	else if (unlikely(cpu->tally->gap_left))
		note_entry_in_gap(cpu, regs);
	ixs_syscall_probe_end();
}

int ixs_probe_entries(void)
{
	return ixs_hook(sys_enter, on_sys_enter);
}
