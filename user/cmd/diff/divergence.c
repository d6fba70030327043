// SPDX-License-Identifier: GPL-2.0-only
/* Walks the calls of two runs together, thread by thread, until they differ. */

#include "cmd/diff/diff.h"
#include "lib/intern.h"
#include "lib/text.h"

/* Folded calls repeat with a period of one or two, by even steps. If this many match, all do. */
#define CALLS_TO_COMPARE	4

/* The threads at the same place in the two process trees. */
struct thread_pair {
	const struct logged_thread *of[NR_SIDES];	/* one may be NULL */
	bool unseen;	/* the missing one may have begun after the trace of its creator stopped */
};

/* Walks a thread's calls as if none were folded. A stretch is one entry, or two that alternate. */
struct call_cursor {
	const struct logged_thread *thread;
	size_t index;
	uint64_t done;		/* in the stretch that starts there */
};

/* Where the calls of a pair stop agreeing, which may be at the end of both. */
struct mismatch {
	const struct thread_pair *pair;
	struct logged_call last, calls[NR_SIDES];	/* with a count of 0 if there is none */
	uint64_t ns[NR_SIDES];
	uint64_t agreed;
};

static unsigned int period(const struct call_cursor *cursor)
{
	const struct logged_thread *thread = cursor->thread;

	return thread->calls[cursor->index].alternates && cursor->index + 1 < thread->length ? 2 : 1;
}

/* The calls left in this stretch, or 0 at the thread's end. */
static uint64_t calls_left(const struct call_cursor *cursor)
{
	const struct logged_call *call;

	if (!cursor->thread || cursor->index == cursor->thread->length)
		return 0;
	call = &cursor->thread->calls[cursor->index];
	return call->count + (period(cursor) == 2 ? call[1].count : 0) - cursor->done;
}

static struct logged_call peek(const struct call_cursor *cursor, uint64_t ahead)
{
	uint64_t number = cursor->done + ahead, round = number / period(cursor);
	struct logged_call call = cursor->thread->calls[cursor->index + number % period(cursor)];

	call.joined &= round > 0;
	call.argument += round * call.step;
	call.first_ns += (call.last_ns - call.first_ns) / call.count * round;
	return call;
}

static void advance(struct call_cursor *cursor, uint64_t calls)
{
	cursor->done += calls;
	if (!calls_left(cursor)) {
		cursor->index += period(cursor);
		cursor->done = 0;
	}
}

static bool calls_resemble(const struct paths *paths, const struct logged_call *a,
			   const struct logged_call *b)
{
	return a->op == b->op && a->result == b->result && paths_match(paths, a->name, b->name) &&
	       paths_match(paths, a->other, b->other);
}

/* Whether two writes differ only in their offsets, which other writers decided. */
static bool have_raced(const struct paths *paths, const struct logged_call *a, const struct logged_call *b)
{
	return a->op == IXSTAT_OP_WRITE && a->argument != b->argument && !a->joined && !b->joined &&
	       paths_have_same_writers(a->name, b->name) && calls_resemble(paths, a, b);
}

static bool calls_match(const struct call_log *logs, struct logged_call a, struct logged_call b)
{
	if ((a.argument != b.argument && (a.op != IXSTAT_OP_WRITE || logs->exact)) ||
	    a.lock_start != b.lock_start || a.lock_length != b.lock_length)
		return false;
	return calls_resemble(logs->paths, &a, &b) && !have_raced(logs->paths, &a, &b);
}

static uint64_t count_matching(const struct call_log *logs, const struct call_cursor *cursors)
{
	uint64_t calls = min_u64(calls_left(&cursors[BEFORE]), calls_left(&cursors[AFTER]));

	for (uint64_t i = 0; i < min_u64(calls, CALLS_TO_COMPARE); i++)
		if (!calls_match(logs, peek(&cursors[BEFORE], i), peek(&cursors[AFTER], i)))
			return i;
	return calls;
}

static struct mismatch walk_together(const struct call_log *logs, const struct thread_pair *pair)
{
	struct call_cursor cursors[] = { { .thread = pair->of[BEFORE] }, { .thread = pair->of[AFTER] } };
	struct mismatch mismatch = { .pair = pair };
	uint64_t count;

	while ((count = count_matching(logs, cursors))) {
		mismatch.last = peek(&cursors[BEFORE], count - 1);
		mismatch.agreed += count;
		for_each_side(side)
			advance(&cursors[side], count);
	}
	for_each_side(side) {
		if (calls_left(&cursors[side])) {
			mismatch.calls[side] = peek(&cursors[side], 0);
			mismatch.ns[side] = mismatch.calls[side].first_ns - logs[side].began_ns;
		} else if (pair->of[side]) {
			mismatch.ns[side] = pair->of[side]->ended_ns - logs[side].began_ns;
		}
	}
	return mismatch;
}

/* Whether the trace can be believed about what came next on this side. */
static bool is_certain(const struct call_log *log, const struct mismatch *mismatch)
{
	const struct logged_thread *thread = mismatch->pair->of[log->side];
	const struct logged_call *call = &mismatch->calls[log->side];

	if (call->count)
		return call->last_ns <= log->whole_ns;
	if (thread)
		return thread->exited && thread->ended_ns <= log->whole_ns;
	return !mismatch->pair->unseen && log->whole_ns == UINT64_MAX;
}

/* A cause comes before its effects in both runs, so either clock will do. */
static bool is_earlier(const struct mismatch *a, const struct mismatch *b)
{
	uint64_t a_ns = 0, b_ns = 0;

	for_each_side(side) {
		if (a->pair->of[side] && b->pair->of[side]) {
			a_ns += a->ns[side];
			b_ns += b->ns[side];
		}
	}
	return a_ns < b_ns;
}

static const struct logged_thread *child_of(const struct logged_thread *thread, int kind, size_t index)
{
	return thread && index < thread->children[kind].length ? thread->children[kind].items[index] : NULL;
}

static void add_children(struct list *pairs, const struct thread_pair *parents, int kind)
{
	for (size_t i = 0;; i++) {
		struct thread_pair pair = { .unseen = parents->unseen };

		for_each_side(side) {
			pair.of[side] = child_of(parents->of[side], kind, i);
			if (!pair.of[side] && parents->of[side] && !parents->of[side]->exited)
				pair.unseen = true;
		}
		if (!pair.of[BEFORE] && !pair.of[AFTER])
			return;
		list_add(pairs, memdup(&pair, sizeof(pair)));
	}
}

static struct list match_threads(const struct call_log *logs)
{
	const struct thread_pair tops = { .of = { &logs[BEFORE].top, &logs[AFTER].top } }, *pair;
	struct list pairs = {};

	for (int kind = 0; kind < NR_CHILD_KINDS; kind++)
		add_children(&pairs, &tops, kind);
	list_for_each(pair, &pairs) {
		static const struct logged_thread none;
		const struct logged_thread *a = pair->of[BEFORE] ?: &none, *b = pair->of[AFTER] ?: &none;

		for (int kind = 0; kind < NR_CHILD_KINDS; kind++)
			add_children(&pairs, pair, kind);
		paths_pair_ids(logs->paths, a->tid, b->tid);
		paths_pair_ids(logs->paths, a->ppid, b->ppid);
	}
	return pairs;
}

static const char *intern_and_free(char *text)
{
	const char *copy = intern(text);

	free(text);
	return copy;
}

static char *place_of(const struct logged_thread *thread)
{
	struct list line = {};
	char *place, *end;

	for (; thread->creator; thread = thread->creator)
		list_add(&line, (void *)thread);
	place = must(calloc(line.length + 1, NUMBER_SIZE));
	for (end = place; line.length;) {
		thread = line.items[--line.length];
		end += sprintf(end, "%s%s%zu", end == place ? "" : ".",
			       thread->kind == CHILD_THREAD ? "t" : "", thread->ordinal);
	}
	free(line.items);
	return place;
}

static struct call_details details_of(const struct logged_call *call)
{
	return (struct call_details){
		.present = call->count,
		.op = call->op,
		.name = call->name ? intern_and_free(path_text(&call->name->path)) : NULL,
		.other = call->other ? intern_and_free(path_text(&call->other->path)) : NULL,
		.argument = call->argument,
		.lock_start = call->lock_start,
		.lock_length = call->lock_length,
		.result = call->result,
	};
}

static void describe(struct divergence *divergence, const struct paths *paths,
		     const struct mismatch *mismatch)
{
	divergence->raced = have_raced(paths, &mismatch->calls[BEFORE], &mismatch->calls[AFTER]);
	divergence->place = intern_and_free(place_of(mismatch->pair->of[BEFORE] ?: mismatch->pair->of[AFTER]));
	divergence->agreed = mismatch->agreed;
	divergence->last = details_of(&mismatch->last);
	for_each_side(side) {
		const struct logged_thread *thread = mismatch->pair->of[side];

		if (!thread)
			continue;
		divergence->of[side].exists = true;
		divergence->of[side].pid = thread->pid;
		divergence->of[side].tid = thread->tid;
		memcpy(divergence->of[side].comm, thread->comm, COMM_SIZE);
		divergence->of[side].ns = mismatch->ns[side];
		divergence->of[side].call = details_of(&mismatch->calls[side]);
	}
}

struct comparison call_logs_compare(const struct call_log *logs)
{
	struct list pairs = match_threads(logs);
	struct comparison comparison = { .threads = pairs.length };
	const struct thread_pair *pair;
	struct mismatch first = {};

	paths_finish(logs->paths);
	list_for_each(pair, &pairs) {
		struct mismatch mismatch = walk_together(logs, pair);

		comparison.calls += mismatch.agreed;
		if (!mismatch.calls[BEFORE].count && !mismatch.calls[AFTER].count)
			continue;
		if (!is_certain(&logs[BEFORE], &mismatch) || !is_certain(&logs[AFTER], &mismatch))
			comparison.unsure++;
		else if (!comparison.differing++ || is_earlier(&mismatch, &first))
			first = mismatch;
	}
	if (first.pair)
		describe(&comparison.first, logs->paths, &first);
	list_free(&pairs);
	return comparison;
}
