// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample can come before its call, or long after its file has gone. So it keeps a copy of
 * the name, and gets its file only when the run is over. It never changes what a name means.
 */
#include "profile/builder.h"

/* Samples get at most the files' bytes divided by this. The prices cover what the report needs. */
#define SAMPLE_SHARE	8
#define SUM_BYTES	640
#define THREAD_BYTES	64
#define NAME_BYTES	160

/* As with files, each level of detail gets half of what the finer ones leave. */
static bool take_room(struct sample_sums *sums, struct room *room, enum sample_detail detail, size_t bytes)
{
	uint64_t max_bytes = room->max_bytes / SAMPLE_SHARE;

	if (sums->bytes + bytes > max_bytes - (max_bytes / 2 >> detail) || room->bytes + bytes > room->max_bytes)
		return false;
	sums->bytes += bytes;
	room->bytes += bytes;
	return true;
}

void sums_describe_thread(struct sampled_thread *thread, const struct trace_thread *facts)
{
	struct contention contention = {};

	if (!thread)
		return;
	contention_add(&contention, &facts->counts);
	*thread = (struct sampled_thread){ facts->tid, .contends = contention.threads };
	memcpy(thread->comm, facts->comm, COMM_SIZE - 1);
}

static struct sampled_thread *add_thread(struct sample_sums *sums, struct room *room,
					 const struct trace_thread *facts)
{
	struct sampled_thread *thread;

	if (!take_room(sums, room, DETAIL_ALL, THREAD_BYTES))
		return NULL;
	thread = must(malloc(sizeof(*thread)));
	sums_describe_thread(thread, facts);
	list_add(&sums->threads, thread);
	return thread;
}

static struct index_key name_key(const void *item)
{
	const struct trace_name *name = item;

	return (struct index_key){ name->text, { name->dev, name->inode, name->generation << 8 | name->kind } };
}

/* Returns NULL if there is no room. */
static const struct trace_name *keep_name(struct sample_sums *sums, struct room *room,
					  const struct trace_name *name)
{
	struct trace_name *kept;

	sums->name_index.key_of = name_key;
	kept = index_find(&sums->name_index, name_key(name));
	if (kept || !take_room(sums, room, DETAIL_FILE, NAME_BYTES + name->length))
		return kept;
	kept = memdup(name, sizeof(*name) + name->length + 1);
	kept->memo = NULL;
	index_put(&sums->name_index, kept);
	list_add(&sums->names, kept);
	return kept;
}

static enum call_kind call_of(const struct trace_sample *sample)
{
	if (!sample->in_call)
		return NR_CALL_KINDS;
	return sample->failed ? CALL_FAILURE : kind_of_op[sample->op];
}

void sums_add(struct sample_sums *sums, struct naming *naming, const struct process_table *processes,
	      const struct process *process, struct sampled_thread **thread,
	      const struct trace_sample *sample)
{
	struct sample_key key = { sample->stack, process, .kind = sample->kind, .call = call_of(sample) };
	struct room *room = &naming->files.room;
	enum sample_detail detail = DETAIL_ALL;
	struct sample_sum *sum;

	*thread = *thread ?: add_thread(sums, room, sample->thread);
	key.thread = *thread;
	key.name = sample->name ? keep_name(sums, room, sample->name) : NULL;
	for (;;) {
		sum = map_find(&sums->sums, key);
		if (sum || detail == DETAIL_NONE || take_room(sums, room, detail, SUM_BYTES))
			break;
		key.thread = NULL;
		if (++detail > DETAIL_FILE)
			key.name = NULL;
		if (detail > DETAIL_PROCESS)
			key.process = &processes->many;
		if (detail > DETAIL_STACK)
			key.stack = stack_intern(NULL, 0);
	}
	if (!sum) {
		sum = map_at(&sums->sums, key);
		*sum = (struct sample_sum){ { .stack = key.stack, .kind = key.kind }, key.process, key.thread, .call = key.call };
	}
	sum->share.weight += sample->weight;
	sum->share.samples++;
	sums->folded += !key.thread || (sample->name && !key.name);
}

/* A sample says that its call failed, but not how. */
static bool was_miss(const struct sample_sum *sum)
{
	return sum->call == CALL_FAILURE && sum->use &&
	       figures_of(&sum->use->figures, CALL_MISS).ns >= figures_of(&sum->use->figures, CALL_FAILURE).ns &&
	       figures_of(&sum->use->figures, CALL_MISS).calls;
}

void sums_finish(struct sample_sums *sums, struct naming *naming, const struct process *many)
{
	struct sample_sum *sum;

	map_for_each(sum, &sums->sums) {
		const struct trace_name *name = map_key(&sums->sums, sum).name;
		struct file *file = name ? naming_look_up(naming, name) : NULL;

		sum->file = file;
		if (file)
			sum->use = files_find_use(&naming->files, file, sum->process) ?:
				   files_find_use(&naming->files, file, many);
		if (was_miss(sum))
			sum->call = CALL_MISS;
		if (sample_is_time(sum->share.kind))
			stack_set_add(&sums->time, &sum->share);
	}
}

void sums_free(struct sample_sums *sums)
{
	map_free(&sums->sums);
	stack_set_free(&sums->time);
	list_free(&sums->threads);
	list_free(&sums->names);
	free(sums->name_index.slots);
}
