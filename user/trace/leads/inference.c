// SPDX-License-Identifier: GPL-2.0-only
/*
 * A gap that fits its thread's loop is filled at once. After any other gap, events wait
 * until the lead, or the thread itself, makes calls that add up to the gap's sums.
 */
#include "trace/leads/inference.h"

#define MAX_WAIT_NS	(10 * NS_PER_SECOND)
#define MAX_WAITING	(1 << 18)
#define EVENT_BYTES	160	/* fixed, so that a recording is inferred as its run was */
#define ALL_HISTORIES_BYTES	(128 << 20)

enum { OF_LEAD, OWN, NR_HISTORIES };

struct pending_gap {
	struct trace_gap gap;
	struct loop *loop;	/* held, if it explains the gap */
	uint32_t at;
	struct tracked_thread *lead;	/* held; may be NULL */
	uint64_t ended[NR_HISTORIES], searched[NR_HISTORIES];	/* positions in each history */
};

struct event {
	struct event *next;
	struct tracked_thread *thread;
	enum { BEGINNING, CALL, SAMPLE, GAP, END } type;
	union {
		struct trace_call call;	/* its names are held */
		struct trace_sample sample;	/* likewise */
		struct pending_gap gap;
		char comm[COMM_SIZE];	/* at the end */
	};
};

struct inference {
	struct trace_sink sink;
	struct synthesizer synthesizer;
	struct thread_table threads;
	struct event *first, *last;
	size_t waiting, max_waiting;
	uint64_t now_ns;
};

static const struct call_history *history_of(const struct event *event, int which)
{
	static const struct call_history none;

	if (which == OWN)
		return &event->thread->history;
	return event->gap.lead ? &event->gap.lead->history : &none;
}

/* Waiting longer would cost too much, or the histories would lose what later gaps need. */
static bool is_due(const struct inference *inference, const struct event *event)
{
	for (int i = 0; i < NR_HISTORIES; i++)
		if (history_of(event, i)->end - event->gap.ended[i] > HISTORY_CALLS / 2)
			return true;
	return inference->waiting > inference->max_waiting || inference->now_ns == UINT64_MAX ||
	       inference->now_ns - event->gap.gap.ended_ns > MAX_WAIT_NS;
}

static bool search(struct event *event, uint64_t after, struct match *found)
{
	struct pending_gap *pending = &event->gap;

	for (int i = 0; i < NR_HISTORIES; i++) {
		if (call_history_search(history_of(event, i), pending->searched[i], &pending->gap,
					after, found))
			return true;
		pending->searched[i] = history_of(event, i)->end;
	}
	return false;
}

/* When the gap can wait no longer, a match counts whichever call came before it. */
static bool find_match(struct event *event, bool due, struct match *found)
{
	if (search(event, event->thread->last_kind, found))
		return true;
	if (!due || !event->thread->last_kind)
		return false;
	memset(event->gap.searched, 0, sizeof(event->gap.searched));
	return search(event, 0, found);
}

/* Returns false if a match may still come. */
static bool fill(struct inference *inference, struct event *event)
{
	const struct pending_gap *pending = &event->gap;
	uint64_t calls = ixstat_gap_calls(pending->gap.sums);
	bool too_long = calls > IXSTAT_GAP_CALLS, due = too_long || is_due(inference, event);
	const struct loop *loop = pending->loop;
	struct call_pattern patterns[IXSTAT_GAP_CALLS];
	struct match match = {};

	if (!loop && (too_long || !find_match(event, due, &match))) {
		if (due)
			synthesize_evenly(&inference->synthesizer, event->thread, &pending->gap);
		return due;
	}
	for (uint64_t i = 0; i < calls; i++)
		patterns[i] = loop ? loop->patterns[(pending->at + i) % loop->length] :
				  *call_history_at(match.history, match.at + i);
	synthesize_from_patterns(&inference->synthesizer, event->thread, &pending->gap, patterns);
	return true;
}

static void deliver_call(struct inference *inference, struct tracked_thread *thread,
			 struct trace_call *call)
{
	if (!is_outside_loops(call))
		thread->last_kind = open_files_note_call(&thread->process->behind, call, call->count - 1).kind;
	call->thread = &thread->info;
	inference->synthesizer.sink->call(inference->synthesizer.sink, call);
	trace_name_release(call->name);
	trace_name_release(call->other);
}

/* Returns false if it has to wait. */
static bool deliver(struct inference *inference, struct event *event)
{
	struct tracked_thread *thread = event->thread;
	struct trace_sink *sink = inference->synthesizer.sink;

	switch (event->type) {
	case BEGINNING:
		sink->begin(sink, &thread->info);
		break;
	case CALL:
		deliver_call(inference, thread, &event->call);
		break;
	case SAMPLE:
		event->sample.thread = &thread->info;
		give_sample(sink, &event->sample);
		trace_name_release(event->sample.name);
		if (event->sample.is_last)
			threads_release(&inference->threads, thread);
		break;
	case GAP:
		if (!fill(inference, event))
			return false;
		loop_release(event->gap.loop);
		threads_release(&inference->threads, event->gap.lead);
		break;
	case END:
		memcpy(thread->info.comm, event->comm, COMM_SIZE);
		sink->end(sink, &thread->info);
		threads_leave_process(&inference->threads, thread);
		if (!thread->info.has_late_samples)
			threads_release(&inference->threads, thread);
		break;
	}
	return true;
}

static void drain(struct inference *inference)
{
	struct event *event;

	while ((event = inference->first) && deliver(inference, event)) {
		inference->first = event->next;
		inference->waiting--;
		free(event);
	}
}

static void take(struct inference *inference, struct event *event, uint64_t time_ns)
{
	struct event *copy;

	inference->now_ns = max_u64(inference->now_ns, time_ns);
	if (!inference->first && deliver(inference, event))
		return;
	copy = memdup(event, sizeof(*copy));
	*(inference->first ? &inference->last->next : &inference->first) = copy;
	inference->last = copy;
	inference->waiting++;
	drain(inference);
}

static void on_begin(struct trace_sink *sink, struct trace_thread *info)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .thread = threads_add(&inference->threads, info), .type = BEGINNING };

	info->memo = event.thread;
	take(inference, &event, info->began_ns);
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .thread = call->thread->memo, .type = CALL, .call = *call };

	trace_name_hold(call->name);
	trace_name_hold(call->other);
	threads_note_call(&inference->threads, event.thread, call);
	take(inference, &event, call->ended_ns);
}

static void on_sample(struct trace_sink *sink, const struct trace_sample *sample)
{
	struct event event = { .thread = sample->thread->memo, .type = SAMPLE, .sample = *sample };

	trace_name_hold(sample->name);
	take(container_of(sink, struct inference, sink), &event, sample->time_ns);
}

static void on_gap(struct trace_sink *sink, const struct trace_gap *gap)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .thread = gap->thread->memo, .type = GAP, .gap.gap = *gap };

	if (!ixstat_gap_calls(gap->sums))
		return;
	event.gap.loop = threads_note_gap(&inference->threads, event.thread, gap, &event.gap.at);
	event.gap.lead = thread_hold(event.thread->lead);
	for (int i = 0; i < NR_HISTORIES; i++)
		event.gap.ended[i] = history_of(&event, i)->end;
	take(inference, &event, gap->ended_ns);
}

static void on_end(struct trace_sink *sink, struct trace_thread *info)
{
	struct inference *inference = container_of(sink, struct inference, sink);
	struct event event = { .thread = info->memo, .type = END };
	struct trace_thread *copy = &event.thread->info;

	copy->ended_ns = info->ended_ns;
	copy->ending = info->ending;
	copy->status = info->status;
	copy->exit_io_ns = info->exit_io_ns;
	copy->counts = info->counts;
	copy->has_late_samples = info->has_late_samples;
	memcpy(event.comm, info->comm, COMM_SIZE);
	threads_note_end(&inference->threads, event.thread);
	take(inference, &event, info->ended_ns);
}

struct trace_decoder *inference_start(struct inference **started, struct trace_sink *sink, bool gaps,
				      uint64_t history_bytes)
{
	struct inference *inference = gaps ? must(calloc(1, sizeof(*inference))) : NULL;
	uint64_t room = history_bytes ?: UINT64_MAX;

	*started = inference;
	if (!inference)
		return trace_decoder_new(sink, NULL);
	inference->sink = (struct trace_sink){ on_begin, on_call, on_end, on_sample };
	inference->synthesizer = (struct synthesizer){ .threads = &inference->threads, .sink = sink };
	inference->max_waiting = min_u64(room / EVENT_BYTES, MAX_WAITING);
	inference->threads.history_room = min_u64(room, ALL_HISTORIES_BYTES);
	return trace_decoder_new(&inference->sink, on_gap);
}

struct thread_table *inference_threads(struct inference *inference)
{
	return &inference->threads;
}

void inference_finish(struct inference *inference, struct trace_status *status)
{
	if (!inference)
		return;
	inference->now_ns = UINT64_MAX;
	drain(inference);
	status->inferred = inference->synthesizer.inferred;
	status->unplaced = inference->synthesizer.unplaced;
	free(inference);
}
