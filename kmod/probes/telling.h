/* SPDX-License-Identifier: GPL-2.0-only */
/* Names what a traced call worked on, and tells of it. Task context, preemption off. */
#ifndef IXS_TELLING_H
#define IXS_TELLING_H

#include <linux/file.h>

#include "probes/file.h"
#include "trace/batch.h"
#include "trace/follow.h"
#include "trace/names.h"

/* In place of a name's serial number: the call is not one to tell of. */
#define IXS_NO_FILE		U64_MAX

u64 ixs_name_if_any(struct ixs_trace *trace, struct file *file);
u64 ixs_name_anew(struct ixs_trace *trace, struct file *file, bool data_only,
		  struct ixs_known_name *place, u64 key);
u64 ixs_name_descriptor(struct ixs_thread *thread, u32 fd);
long ixs_fetch_text(unsigned long from, long room);
u64 ixs_name_fetched(struct ixs_thread *thread, int directory, long length,
		     struct super_block *walked, enum ixs_urgency urgency);
void ixs_note_lost(struct ixs_trace *trace);

/* Only another thread can close it meanwhile, so only then is a reference worth its cost. */
static __always_inline struct file *ixs_hold(u32 fd, bool *held)
{
	struct files_struct *files = current->files;
	struct fdtable *table;

	*held = atomic_read_acquire(&files->count) != 1;
	if (*held)
		return fget_raw(fd);
	table = rcu_dereference_sched(files->fdt);
	if (fd >= table->max_fds)
		return NULL;
	return rcu_dereference_sched(table->fd[array_index_nospec(fd, table->max_fds)]);
}

static __always_inline void ixs_release(struct file *file, bool held)
{
	if (held && file)
		fput(file);
}

static __always_inline bool ixs_holds_data(struct file *file)
{
	return ixs_file_type(ixs_file_held(file)) == IXS_FILE_DATA;
}

static __always_inline u64 ixs_name_open(struct ixs_thread *thread, u32 fd, struct file *file,
					 bool data_only)
{
	struct ixs_known_name *place;
	u64 key;

	if (unlikely(!file))
		return IXS_NO_FILE;
	place = ixs_name_at_hand(thread, fd, file, &key);
	if (likely(place->key == key && ixs_name_is_fresh(thread->trace, place->serial)))
		return place->serial;
	return ixs_name_anew(thread->trace, file, data_only, place, key);
}

static __always_inline u32 ixs_handoffs(const struct ixs_tally *tally)
{
	return current->nvcsw + tally->counts.of[IXSTAT_WAKEUPS];
}

/* A call that seccomp refuses has no entry, and nor has one that began before the trace. */
static __always_inline struct ixs_traced_call ixs_call_for(const struct ixs_tally *tally,
							   enum ixstat_op op, u64 entered, u64 now)
{
	return (struct ixs_traced_call){
		.op = op,
		.began = entered ?: now,
		.ended = now,
		.handoffs = ixs_handoffs(tally),
	};
}

static __always_inline void ixs_tell(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	if (unlikely(!call->name))
		ixs_note_lost(thread->trace);
	else if (call->name != IXS_NO_FILE)
		ixs_batch_add(thread, call);
}

#endif
