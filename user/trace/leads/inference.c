// SPDX-License-Identifier: GPL-2.0-only
/*
 * A gap that keeps to its thread's loop is filled at once. For any other, events wait
 * until the thread's lead, or the thread itself, is seen to do what the gap's sums say.
 */
#include <string.h>

#include "trace/leads/filling.h"
#include "trace/leads/inference.h"

#define MAX_WAIT_NS	(10 * NS_PER_SECOND)
#define MAX_WAITING	(1 << 18)

enum { OF_LEAD, OWN, NR_TAPES };

struct pending_gap {
	struct trace_gap gap;
	struct loop *loop;	/* held, if it explains the gap */
	uint32_t at;
	struct performer *lead;	/* held; may be NULL */
	uint64_t ended[NR_TAPES], searched[NR_TAPES];	/* the tapes' ends when it came, and since */
};

struct event {
	struct event *next;
	struct performer *performer;
	enum { BEGINNING, CALL, GAP, END } type;
	union {
		struct trace_call call;	/* its names are held */
		struct pending_gap gap;
		char comm[COMM_SIZE];	/* at the end */
	};
};

struct inference {
	struct trace_sink sink;
	struct filler filler;
	struct cast cast;
	struct event *first, *last;
	size_t waiting;
	uint64_t now_ns;
};

static const struct tape *tape_of(const struct event *event, int which)
{
	static const struct tape none;

	if (which == OWN)
		return &event->performer->tape;
	return event->gap.lead ? &event->gap.lead->tape : &none;
}

/* Waiting longer would cost too much, or the tapes would lose what later gaps need. */
static bool is_due(const struct inference *inference, const struct event *event)
{
	for (int i = 0; i < NR_TAPES; i++)
		if (tape_of(event, i)->end - event->gap.ended[i] > TAPE_MOVES / 2)
			return true;
	return inference->waiting > MAX_WAITING || inference->now_ns == UINT64_MAX ||
	       inference->now_ns - event->gap.gap.ended_ns > MAX_WAIT_NS;
}

static bool search(struct event *event, uint64_t after, struct passage *found)
{
	struct pending_gap *pending = &event->gap;

	for (int i = 0; i < NR_TAPES; i++) {
		if (tape_search(tape_of(event, i), pending->searched[i], &pending->gap, after, found))
			return true;
		pending->searched[i] = tape_of(event, i)->end;
	}
	return false;
}

/* At the last, a passage will do whatever came before it. */
static bool find_passage(struct event *event, bool due, struct passage *found)
{
	if (search(event, event->performer->last_kind, found))
		return true;
	if (!due || !event->performer->last_kind)
		return false;
	memset(event->gap.searched, 0, sizeof(event->gap.searched));
	return search(event, 0, found);
}

/* Returns false if it is worth waiting. */
static bool fill(struct inference *inference, struct event *event)
{
	const struct pending_gap *pending = &event->gap;
	uint64_t calls = ixstat_gap_calls(pending->gap.sums);
	bool too_long = calls > IXSTAT_GAP_CALLS, due = too_long || is_due(inference, event);
	const struct loop *loop = pending->loop;
	struct move moves[IXSTAT_GAP_CALLS];
	struct passage passage = {};

	if (!loop && (too_long || !find_passage(event, due, &passage))) {
		if (due)
			fill_blindly(&inference->filler, event->performer, &pending->gap);
		return due;
	}
	for (uint64_t i = 0; i < calls; i++)
		moves[i] = loop ? loop->moves[(pending->at + i) % loop->length] :
				  *tape_at(passage.tape, passage.at + i);
	fill_from_moves(&inference->filler, event->performer, &pending->gap, moves);
	return true;
}

static void hand_on_call(struct inference *inference, struct performer *performer, struct trace_call *call)
{
	struct move move = roles_learn(&performer->household->behind, call, call->count - 1);

	performer->last_kind = move.kind;
	call->thread = &performer->thread;
	inference->filler.sink->call(inference->filler.sink, call);
	trace_name_release(call->name);
	trace_name_release(call->other);
}

/* Returns false if it has to wait. */
static bool hand_on(struct inference *inference, struct event *event)
{
	struct performer *performer = event->performer;
	struct trace_sink *sink = inference->filler.sink;

	switch (event->type) {
	case BEGINNING:
		sink->begin(sink, &performer->thread);
		break;
	case CALL:
		hand_on_call(inference, performer, &event->call);
		break;
	case GAP:
		if (!fill(inference, event))
			return false;
		loop_release(event->gap.loop);
		cast_release(&inference->cast, event->gap.lead);
		break;
	case END:
		memcpy(performer->thread.comm, event->comm, COMM_SIZE);
		sink->end(sink, &performer->thread);
		cast_leave_household(&inference->cast, performer);
		cast_release(&inference->cast, performer);
		break;
	}
	return true;
}

static void drain(struct inference *inference)
{
	struct event *event;

	while ((event = inference->first) && hand_on(inference, event)) {
		inference->first = event->next;
		inference->waiting--;
		free(event);
	}
}

static void take(struct inference *inference, struct event *event, uint64_t time_ns)
{
	struct event *copy;

	inference->now_ns = max_u64(inference->now_ns, time_ns);
	if (!inference->first && hand_on(inference, event))
		return;
	copy = memdup(event, sizeof(*copy));
	*(inference->first ? &inference->last->next : &inference->first) = copy;
	inference->last = copy;
	inference->waiting++;
	drain(inference);
}

static void on_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .performer = cast_add(&inference->cast, thread), .type = BEGINNING };

	thread->memo = event.performer;
	take(inference, &event, thread->began_ns);
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .performer = call->thread->memo, .type = CALL, .call = *call };

	trace_name_hold(call->name);
	trace_name_hold(call->other);
	cast_note_call(&inference->cast, event.performer, call);
	take(inference, &event, call->ended_ns);
}

static void on_gap(struct trace_sink *sink, const struct trace_gap *gap)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .performer = gap->thread->memo, .type = GAP, .gap.gap = *gap };

	if (!ixstat_gap_calls(gap->sums))
		return;
	event.gap.loop = cast_note_gap(&inference->cast, event.performer, gap, &event.gap.at);
	event.gap.lead = performer_hold(event.performer->lead);
	for (int i = 0; i < NR_TAPES; i++)
		event.gap.ended[i] = tape_of(&event, i)->end;
	take(inference, &event, gap->ended_ns);
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .performer = thread->memo, .type = END };
	struct trace_thread *copy = &event.performer->thread;

	copy->ended_ns = thread->ended_ns;
	copy->ending = thread->ending;
	copy->status = thread->status;
	copy->counts = thread->counts;
	memcpy(event.comm, thread->comm, COMM_SIZE);
	cast_note_end(&inference->cast, event.performer);
	take(inference, &event, thread->ended_ns);
}

struct trace_decoder *inference_start(struct inference **started, struct trace_sink *sink, bool gaps)
{
	struct inference *inference = gaps ? must(calloc(1, sizeof(*inference))) : NULL;
	struct trace_decoder *decoder = trace_decoder_new(inference ? &inference->sink : sink);

	*started = inference;
	if (!inference)
		return decoder;
	inference->sink = (struct trace_sink){ on_begin, on_call, on_end };
	inference->filler = (struct filler){ .cast = &inference->cast, .sink = sink };
	cast_init(&inference->cast);
	trace_decoder_send_gaps(decoder, on_gap);
	return decoder;
}

void inference_limit(struct inference *inference, uint64_t tape_bytes)
{
	if (inference && tape_bytes)
		inference->cast.tape_room = min_u64(inference->cast.tape_room, tape_bytes);
}

struct cast *inference_cast(struct inference *inference)
{
	return &inference->cast;
}

void inference_finish(struct inference *inference, struct trace_status *status)
{
	if (!inference)
		return;
	inference->now_ns = UINT64_MAX;
	drain(inference);
	status->inferred = inference->filler.inferred;
	status->unplaced = inference->filler.unplaced;
	free(inference);
}
