// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "trace/merge.h"

struct held {
	struct held *next;
	uint64_t time_ns;
	bool is_gap;	/* if so, the bytes are a struct trace_gap */
	size_t size;
	uint8_t bytes[];
};

/* A thread, and what it has yet to hand over. */
struct strand {
	struct trace_thread thread;
	enum { NOTHING, BEGINNING, CALLS, GAP, END } next;
	uint64_t next_ns;
	struct held *first, *last;
	bool unpacking, ending;
	struct batch batch;
	char last_comm[COMM_SIZE];
};

/* At a tie, a creator goes before what it created. */
static bool is_before(const struct strand *a, const struct strand *b)
{
	return a->next_ns != b->next_ns ? a->next_ns < b->next_ns : a->thread.id < b->thread.id;
}

static void push(struct list *heap, struct strand *strand)
{
	size_t at = heap->length;

	list_add(heap, strand);
	for (; at && is_before(strand, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = strand;
}

static struct strand *pop(struct list *heap)
{
	struct strand *first = heap->items[0], *last = heap->items[--heap->length];
	size_t at = 0;

	for (size_t child = 1; child < heap->length; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->length &&
			 is_before(heap->items[child + 1], heap->items[child]);
		if (!is_before(heap->items[child], last))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return first;
}

static bool unpack_next_record(struct merge *merge, struct strand *strand)
{
	struct held *held = strand->first;

	if (strand->unpacking) {
		merge->damaged |= strand->batch.cursor.spoilt;
		merge->held_bytes -= sizeof(*held) + held->size;
		strand->first = held->next;
		free(held);
		held = strand->first;
	}
	strand->unpacking = held;
	if (!held)
		return false;
	/* To the batch, a gap is a record with no calls. */
	batch_begin(&strand->batch,
		    (struct cursor){ .at = held->bytes, .end = held->bytes + (held->is_gap ? 0 : held->size) },
		    held->time_ns);
	return true;
}

static void look_ahead(struct merge *merge, struct strand *strand)
{
	while (!strand->unpacking || !batch_next(&strand->batch)) {
		if (!unpack_next_record(merge, strand)) {
			strand->next = strand->ending ? END : NOTHING;
			strand->next_ns = strand->thread.ended_ns;
			return;
		}
		if (strand->first->is_gap)
			break;
	}
	strand->next = strand->first->is_gap ? GAP : CALLS;
	strand->next_ns = strand->batch.time_ns;
}

static void wake(struct merge *merge, struct strand *strand)
{
	if (strand->next != NOTHING)
		return;
	look_ahead(merge, strand);
	if (strand->next != NOTHING)
		push(&merge->heap, strand);
}

static struct strand *begin_strand(struct merge *merge, uint32_t id, uint64_t time_ns)
{
	struct strand *strand = must(calloc(1, sizeof(*strand)));

	strand->thread.id = id;
	strand->thread.began_ns = time_ns;
	strand->next = BEGINNING;
	strand->next_ns = time_ns;
	strand->batch.single.thread = &strand->thread;
	strand->batch.folded[0].thread = &strand->thread;
	strand->batch.folded[1].thread = &strand->thread;
	merge->held_bytes += sizeof(*strand);
	push(&merge->heap, strand);
	return strand;
}

struct trace_thread *merge_thread(struct merge *merge, uint32_t id, uint64_t time_ns)
{
	struct strand **found = must(tsearch(&id, &merge->strands, compare_leading_ids));

	if ((void *)*found == &id)
		*found = begin_strand(merge, id, time_ns);
	return (*found)->ending ? NULL : &(*found)->thread;
}

static void hold(struct merge *merge, struct trace_thread *thread, const struct held *fields,
		 const void *bytes)
{
	struct strand *strand = (struct strand *)thread;
	struct held *held = must(malloc(sizeof(*held) + fields->size + BATCH_PADDING));

	*held = *fields;
	memset(mempcpy(held->bytes, bytes, held->size), 0, BATCH_PADDING);
	*(strand->first ? &strand->last->next : &strand->first) = held;
	strand->last = held;
	merge->held_bytes += sizeof(*held) + held->size;
	wake(merge, strand);
}

void merge_calls(struct merge *merge, struct trace_thread *thread, struct cursor calls,
		 uint64_t time_ns)
{
	hold(merge, thread, &(struct held){ .time_ns = time_ns, .size = calls.end - calls.at }, calls.at);
}

void merge_gap(struct merge *merge, const struct trace_gap *gap)
{
	hold(merge, gap->thread, &(struct held){ .time_ns = gap->ended_ns, .is_gap = true, .size = sizeof(*gap) },
	     gap);
}

void merge_end(struct merge *merge, struct trace_thread *thread, const char *comm)
{
	struct strand *strand = (struct strand *)thread;

	strand->ending = true;
	memcpy(strand->last_comm, comm, COMM_SIZE);
	wake(merge, strand);
}

/* Those of a newer module are passed over. */
static ALWAYS_INLINE void hand_over(struct trace_sink *sink, struct trace_name *const *names,
				    const struct batch *batch, struct trace_call *call)
{
	const struct ixstat_guess *guess = batch_guess(batch, call->op);

	call->name = names[guess->name];
	call->other = names[guess->other];
	if (likely(call->op < IXSTAT_NR_OPS))
		sink->call(sink, call);
}

static NOINLINE void hand_over_fold(struct merge *merge, struct batch *batch)
{
	hand_over(merge->sink, merge->names, batch, &batch->folded[0]);
	if (batch->folded[0].alternates)
		hand_over(merge->sink, merge->names, batch, &batch->folded[1]);
}

/* This is the hot path of every reader of a trace. */
static NOINLINE void hand_over_until(struct merge *merge, struct strand *strand, uint64_t until_ns)
{
	struct trace_name *const *names = merge->names;
	struct trace_sink *sink = merge->sink;
	struct batch *batch = &strand->batch;

	do {
		if (unlikely(batch->is_fold))
			hand_over_fold(merge, batch);
		else
			hand_over(sink, names, batch, &batch->single);
		if (unlikely(!batch_next(batch))) {
			look_ahead(merge, strand);
			return;
		}
	} while (batch->time_ns < until_ns);
	strand->next_ns = batch->time_ns;
}

static void hand_over_end(struct merge *merge, struct strand *strand)
{
	if (strand->last_comm[0])
		memcpy(strand->thread.comm, strand->last_comm, COMM_SIZE);
	merge->sink->end(merge->sink, &strand->thread);
	tdelete(strand, &merge->strands, compare_leading_ids);
	free(strand);
}

/* It keeps its turn until another's event is earlier, which spares the heap most calls. */
static void take_turn(struct merge *merge, struct strand *strand, uint64_t until_ns)
{
	const struct strand *rival = merge->heap.length ? merge->heap.items[0] : NULL;

	if (strand->next == END) {
		hand_over_end(merge, strand);
		return;
	}
	if (strand->next == BEGINNING) {
		merge->held_bytes -= sizeof(*strand);
		merge->sink->begin(merge->sink, &strand->thread);
		look_ahead(merge, strand);
	} else if (strand->next == GAP) {
		merge->take_gap(merge->sink, (const struct trace_gap *)strand->first->bytes);
		look_ahead(merge, strand);
	} else {
		hand_over_until(merge, strand, rival ? min_u64(rival->next_ns, until_ns) : until_ns);
	}
	if (strand->next != NOTHING)
		push(&merge->heap, strand);
}

void merge_until(struct merge *merge, uint64_t time_ns)
{
	while (merge->heap.length && ((struct strand *)merge->heap.items[0])->next_ns <= time_ns)
		take_turn(merge, pop(&merge->heap), time_ns);
}

void merge_finish(struct merge *merge, uint64_t time_ns)
{
	merge_until(merge, UINT64_MAX);
	while (merge->strands) {
		struct strand *strand = *(struct strand **)merge->strands;
		uint64_t last_ns = strand->batch.time_ns ?: strand->thread.began_ns;

		strand->thread.ending = IXSTAT_ENDED_STOP;
		strand->thread.ended_ns = time_ns > last_ns ? time_ns : last_ns;
		hand_over_end(merge, strand);
	}
	free(merge->heap.items);
}
