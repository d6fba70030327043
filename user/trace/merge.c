// SPDX-License-Identifier: GPL-2.0-only
#include "trace/merge.h"

struct record {
	struct record *next;
	uint64_t time_ns;
	bool is_gap;	/* if so, the bytes are a struct trace_gap */
	size_t size;
	uint8_t bytes[];
};

/* A thread, and what it has yet to deliver. */
struct thread_queue {
	struct trace_thread thread;
	enum { NOTHING, BEGINNING, CALLS, GAP, END } next;
	uint64_t next_ns;
	struct record *first, *last;
	bool unpacking, ending;
	size_t samples_due;
	struct batch batch;
	char last_comm[COMM_SIZE];
};

/* At a tie, a creator goes before what it created. */
static bool is_before(const struct thread_queue *a, const struct thread_queue *b)
{
	return a->next_ns != b->next_ns ? a->next_ns < b->next_ns : a->thread.id < b->thread.id;
}

static void push(struct list *heap, struct thread_queue *queue)
{
	size_t at = heap->length;

	list_add(heap, queue);
	for (; at && is_before(queue, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = queue;
}

static struct thread_queue *pop(struct list *heap)
{
	struct thread_queue *first = heap->items[0], *last = heap->items[--heap->length];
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

static bool unpack_next_record(struct merge *merge, struct thread_queue *queue)
{
	struct record *record = queue->first;

	if (queue->unpacking) {
		merge->damaged |= queue->batch.cursor.failed;
		merge->queued_bytes -= sizeof(*record) + record->size;
		queue->first = record->next;
		free(record);
		record = queue->first;
	}
	queue->unpacking = record;
	if (!record)
		return false;
	/* To the batch, a gap is a record with no calls. */
	batch_begin(&queue->batch,
		    (struct cursor){ .at = record->bytes, .end = record->bytes + (record->is_gap ? 0 : record->size) },
		    record->time_ns);
	return true;
}

static void look_ahead(struct merge *merge, struct thread_queue *queue)
{
	while (!queue->unpacking || !batch_next(&queue->batch)) {
		if (!unpack_next_record(merge, queue)) {
			queue->next = queue->ending ? END : NOTHING;
			queue->next_ns = queue->thread.ended_ns;
			return;
		}
		if (queue->first->is_gap)
			break;
	}
	queue->next = queue->first->is_gap ? GAP : CALLS;
	queue->next_ns = queue->batch.time_ns;
}

static void wake(struct merge *merge, struct thread_queue *queue)
{
	if (queue->next != NOTHING)
		return;
	look_ahead(merge, queue);
	if (queue->next != NOTHING)
		push(&merge->heap, queue);
}

static void begin_queue(struct merge *merge, struct thread_queue *queue, uint32_t id, uint64_t time_ns)
{
	queue->thread.id = id;
	queue->thread.began_ns = time_ns;
	queue->next = BEGINNING;
	queue->next_ns = time_ns;
	queue->batch.single.thread = &queue->thread;
	queue->batch.rare[0].thread = &queue->thread;
	queue->batch.rare[1].thread = &queue->thread;
	merge->queued_bytes += sizeof(*queue);
	push(&merge->heap, queue);
}

struct trace_thread *merge_thread(struct merge *merge, uint32_t id, uint64_t time_ns)
{
	struct thread_queue *queue = map_at(&merge->queues, id);

	if (!queue->thread.id)
		begin_queue(merge, queue, id, time_ns);
	return queue->ending ? NULL : &queue->thread;
}

static void enqueue(struct merge *merge, struct trace_thread *thread, const struct record *fields,
		    const void *bytes)
{
	struct thread_queue *queue = container_of(thread, struct thread_queue, thread);
	struct record *record = must(malloc(sizeof(*record) + fields->size + BATCH_PADDING));

	*record = *fields;
	memset(mempcpy(record->bytes, bytes, record->size), 0, BATCH_PADDING);
	*(queue->first ? &queue->last->next : &queue->first) = record;
	queue->last = record;
	merge->queued_bytes += sizeof(*record) + record->size;
	wake(merge, queue);
}

void merge_calls(struct merge *merge, struct trace_thread *thread, struct cursor calls,
		 uint64_t time_ns)
{
	enqueue(merge, thread, &(struct record){ .time_ns = time_ns, .size = calls.end - calls.at },
		calls.at);
}

void merge_gap(struct merge *merge, const struct trace_gap *gap)
{
	enqueue(merge, gap->thread,
		&(struct record){ .time_ns = gap->ended_ns, .is_gap = true, .size = sizeof(*gap) },
		gap);
}

void merge_end(struct merge *merge, struct trace_thread *thread, const char *comm)
{
	struct thread_queue *queue = container_of(thread, struct thread_queue, thread);

	queue->ending = true;
	memcpy(queue->last_comm, comm, COMM_SIZE);
	wake(merge, queue);
}

static ALWAYS_INLINE void deliver(struct trace_sink *sink, struct trace_name *const *names,
				  const struct batch *batch, struct trace_call *call)
{
	const struct ixstat_guess *guess = batch_guess(batch, call->op);

	call->name = names[guess->name];
	call->other = names[guess->other];
	sink->call(sink, call);
}

static NOINLINE void deliver_rare(struct merge *merge, struct batch *batch)
{
	deliver(merge->sink, merge->names, batch, &batch->rare[0]);
	if (batch->rare[0].alternates)
		deliver(merge->sink, merge->names, batch, &batch->rare[1]);
}

/* This is the hot path of every reader of a trace. */
static NOINLINE void deliver_until(struct merge *merge, struct thread_queue *queue, uint64_t until_ns)
{
	struct trace_name *const *names = merge->names;
	struct trace_sink *sink = merge->sink;
	struct batch *batch = &queue->batch;

	do {
		if (unlikely(batch->is_rare))
			deliver_rare(merge, batch);
		else
			deliver(sink, names, batch, &batch->single);
		if (unlikely(!batch_next(batch))) {
			look_ahead(merge, queue);
			return;
		}
	} while (batch->time_ns < until_ns);
	queue->next_ns = batch->time_ns;
}

static void deliver_end(struct merge *merge, struct thread_queue *queue)
{
	if (queue->last_comm[0])
		memcpy(queue->thread.comm, queue->last_comm, COMM_SIZE);
	queue->thread.has_late_samples = queue->samples_due;
	merge->sink->end(merge->sink, &queue->thread);
	if (!queue->samples_due)
		map_remove(&merge->queues, queue);
}

void merge_expect_sample(struct trace_thread *thread)
{
	container_of(thread, struct thread_queue, thread)->samples_due++;
}

bool merge_has_begun(const struct trace_thread *thread)
{
	return container_of(thread, struct thread_queue, thread)->next != BEGINNING;
}

void merge_sample(struct merge *merge, struct trace_sample *sample)
{
	struct thread_queue *queue = container_of(sample->thread, struct thread_queue, thread);

	sample->is_last = !--queue->samples_due && queue->thread.has_late_samples;
	give_sample(merge->sink, sample);
	if (sample->is_last)
		map_remove(&merge->queues, queue);
}

/* Delivers one thread's events until another's is earlier, so most calls never touch the heap. */
static void take_turn(struct merge *merge, struct thread_queue *queue, uint64_t until_ns)
{
	const struct thread_queue *second = merge->heap.length ? merge->heap.items[0] : NULL;

	if (queue->next == END) {
		deliver_end(merge, queue);
		return;
	}
	if (queue->next == BEGINNING) {
		merge->queued_bytes -= sizeof(*queue);
		merge->sink->begin(merge->sink, &queue->thread);
		look_ahead(merge, queue);
	} else if (queue->next == GAP) {
		merge->take_gap(merge->sink, (const struct trace_gap *)queue->first->bytes);
		look_ahead(merge, queue);
	} else {
		deliver_until(merge, queue, second ? min_u64(second->next_ns, until_ns) : until_ns);
	}
	if (queue->next != NOTHING)
		push(&merge->heap, queue);
}

void merge_until(struct merge *merge, uint64_t time_ns)
{
	while (merge->heap.length && ((struct thread_queue *)merge->heap.items[0])->next_ns <= time_ns)
		take_turn(merge, pop(&merge->heap), time_ns);
}

void merge_finish(struct merge *merge, uint64_t time_ns)
{
	struct thread_queue *queue;

	map_for_each(queue, &merge->queues) {
		uint64_t last_ns = queue->batch.time_ns ?: queue->thread.began_ns;

		queue->thread.ending = IXSTAT_ENDED_STOP;
		queue->thread.ended_ns = max_u64(time_ns, last_ns);
		deliver_end(merge, queue);
	}
	free(merge->heap.items);
}
