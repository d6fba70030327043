// SPDX-License-Identifier: GPL-2.0-only
#include "trace/leads/threads.h"

/* Spreads calls over a gap, and shortens them if they would not fit. */
struct pace {
	uint64_t now_ns, idle_ns;	/* idle_ns passes after each call */
	double scale;
};

static struct pace pace_for(const struct trace_gap *gap, uint64_t busy_ns)
{
	uint64_t span_ns = gap->ended_ns - gap->began_ns;

	return (struct pace){
		.now_ns = gap->began_ns,
		.idle_ns = less(span_ns, busy_ns) / ixstat_gap_calls(gap->sums),
		.scale = busy_ns > span_ns ? (double)span_ns / (double)busy_ns : 1,
	};
}

static void emit(struct synthesizer *synthesizer, struct tracked_thread *thread, struct pace *pace,
		 const struct call_pattern *pattern, uint64_t count)
{
	uint64_t took_ns = (uint64_t)((double)threads_took_ns(synthesizer->threads, pattern) * pace->scale);
	struct open_files *files = &thread->process->behind;
	struct trace_call call = {
		.thread = &thread->info,
		.op = pattern->op,
		.result = pattern->bytes,
		.step = count > 1 ? (int64_t)((uint64_t)pattern->jump + pattern->bytes) : 0,
		.count = count,
		.began_ns = pace->now_ns,
		.ended_ns = pace->now_ns + count * (took_ns + pace->idle_ns) - pace->idle_ns,
		.took_ns = count * took_ns,
		.longest_ns = took_ns,
		.inferred = true,
	};

	if (!count)
		return;
	pace->now_ns = call.ended_ns + pace->idle_ns;
	open_files_resolve(files, pattern, &call);
	open_files_note_call(files, &call, count - 1);
	synthesizer->inferred += count;
	synthesizer->unplaced += call.name ? 0 : count;
	synthesizer->sink->call(synthesizer->sink, &call);
}

/* Equal calls in a row go as one event, as the module would have folded them. */
void synthesize_from_patterns(struct synthesizer *synthesizer, struct tracked_thread *thread,
			      const struct trace_gap *gap, const struct call_pattern *patterns)
{
	const struct call_pattern *end = patterns + ixstat_gap_calls(gap->sums), *next;
	uint64_t busy_ns = 0;
	struct pace pace;

	for (const struct call_pattern *pattern = patterns; pattern < end; pattern++)
		busy_ns += min_u64(threads_took_ns(synthesizer->threads, pattern), UINT64_MAX - busy_ns);
	pace = pace_for(gap, busy_ns);
	for (const struct call_pattern *pattern = patterns; pattern < end; pattern = next) {
		for (next = pattern + 1; next < end && pattern->jump >= 0 &&
		     patterns_equal(pattern, next);)
			next++;
		emit(synthesizer, thread, &pace, pattern, next - pattern);
	}
	thread->last_kind = end[-1].kind;
}

void synthesize_evenly(struct synthesizer *synthesizer, struct tracked_thread *thread,
		       const struct trace_gap *gap)
{
	static const enum ixstat_op ops[] = { IXSTAT_OP_READ, IXSTAT_OP_WRITE, IXSTAT_OP_SEEK };
	struct pace pace = pace_for(gap, 0);

	for (unsigned int sum = 0; sum < ARRAY_SIZE(ops); sum++) {
		const struct open_file *file = open_files_only(&thread->process->behind, sum);
		uint64_t count = gap->sums[sum], bytes = sum == IXSTAT_GAP_SEEKS ? 0 : gap->sums[bytes_sum(sum)];
		struct call_pattern pattern = { .file_id = file ? file->id : NO_FILE_ID, .op = ops[sum] };

		if (!count)
			continue;
		pattern.bytes = bytes / count;
		emit(synthesizer, thread, &pace, &pattern, count - bytes % count);
		pattern.bytes++;
		emit(synthesizer, thread, &pace, &pattern, bytes % count);
	}
	thread->last_kind = 0;
}
