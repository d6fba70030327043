/* SPDX-License-Identifier: GPL-2.0-only */
/* A call without the details that differ between ranks, or between steps of a loop. */
#ifndef IXSTAT_LEADS_CALL_PATTERN_H
#define IXSTAT_LEADS_CALL_PATTERN_H

#include "trace/event.h"

/* Only a read, a write or a seek has more than its kind and op. */
struct call_pattern {
	uint64_t kind;		/* a hash of every field except the jump */
	int64_t jump;		/* from where the last call on its file ended */
	uint32_t file_id;		/* see open_files.h */
	uint32_t bytes;
	enum ixstat_op op;
};

/* In place of a gap's sum, for a call that is traced even in a muted thread. */
#define ALWAYS_TRACED	IXSTAT_NR_GAP_SUMS

/* Returns which of a gap's sums counts such a call. */
static inline unsigned int sum_of_op(enum ixstat_op op)
{
	if (op == IXSTAT_OP_READ || op == IXSTAT_OP_PREAD)
		return IXSTAT_GAP_READS;
	if (op == IXSTAT_OP_WRITE || op == IXSTAT_OP_PWRITE)
		return IXSTAT_GAP_WRITES;
	return op == IXSTAT_OP_SEEK ? IXSTAT_GAP_SEEKS : ALWAYS_TRACED;
}

static inline unsigned int bytes_sum(unsigned int sum)
{
	return sum == IXSTAT_GAP_READS ? IXSTAT_GAP_READ_BYTES : IXSTAT_GAP_WRITE_BYTES;
}

static inline bool patterns_equal(const struct call_pattern *a, const struct call_pattern *b)
{
	return a->kind == b->kind && a->jump == b->jump;
}

#endif
