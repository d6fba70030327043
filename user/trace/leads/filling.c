// SPDX-License-Identifier: GPL-2.0-only
#include "trace/leads/filling.h"

/* Spreads calls over a gap, and shortens them if they would not fit. */
struct pace {
	uint64_t now_ns, idle_ns;	/* the latter follows each call */
	double scale;
};

static struct pace pace_for(const struct trace_gap *gap, uint64_t busy_ns)
{
	uint64_t span_ns = gap->ended_ns - gap->began_ns;

	return (struct pace){
		.now_ns = gap->began_ns,
		.idle_ns = (span_ns - min_u64(busy_ns, span_ns)) / ixstat_gap_calls(gap->sums),
		.scale = busy_ns > span_ns ? (double)span_ns / (double)busy_ns : 1,
	};
}

static void emit(struct filler *filler, struct performer *performer, struct pace *pace,
		 const struct move *move, uint64_t count)
{
	uint64_t took_ns = (uint64_t)((double)cast_took_ns(filler->cast, move) * pace->scale);
	struct roles *roles = &performer->household->behind;
	struct trace_call call = {
		.thread = &performer->thread,
		.op = move->op,
		.result = move->bytes,
		.step = count > 1 ? (int64_t)((uint64_t)move->jump + move->bytes) : 0,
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
	roles_enact(roles, move, &call);
	roles_learn(roles, &call, count - 1);
	filler->inferred += count;
	filler->unplaced += call.name ? 0 : count;
	filler->sink->call(filler->sink, &call);
}

/* Equal moves in a row go as one event, as the module would have folded them. */
void fill_from_moves(struct filler *filler, struct performer *performer, const struct trace_gap *gap,
		     const struct move *moves)
{
	const struct move *end = moves + ixstat_gap_calls(gap->sums), *next;
	uint64_t busy_ns = 0;
	struct pace pace;

	for (const struct move *move = moves; move < end; move++)
		busy_ns += min_u64(cast_took_ns(filler->cast, move), UINT64_MAX - busy_ns);
	pace = pace_for(gap, busy_ns);
	for (const struct move *move = moves; move < end; move = next) {
		for (next = move + 1; next < end && move->jump >= 0 && moves_equal(move, next);)
			next++;
		emit(filler, performer, &pace, move, next - move);
	}
	performer->last_kind = end[-1].kind;
}

void fill_blindly(struct filler *filler, struct performer *performer, const struct trace_gap *gap)
{
	static const enum ixstat_op ops[] = { IXSTAT_OP_READ, IXSTAT_OP_WRITE, IXSTAT_OP_SEEK };
	struct pace pace = pace_for(gap, 0);

	for (unsigned int sum = 0; sum < ARRAY_SIZE(ops); sum++) {
		const struct role *role = roles_only(&performer->household->behind, sum);
		uint64_t count = gap->sums[sum], bytes = sum == IXSTAT_GAP_SEEKS ? 0 : gap->sums[bytes_sum(sum)];
		struct move move = { .role = role ? role->id : NO_ROLE, .op = ops[sum] };

		if (!count)
			continue;
		move.bytes = bytes / count;
		emit(filler, performer, &pace, &move, count - bytes % count);
		move.bytes++;
		emit(filler, performer, &pace, &move, bytes % count);
	}
	performer->last_kind = 0;
}
