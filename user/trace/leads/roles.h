/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file's role is its shape, and its place among those of that shape which its process
 * has open. Ranks that behave alike use different files in the same roles.
 */
#ifndef IXSTAT_LEADS_ROLES_H
#define IXSTAT_LEADS_ROLES_H

#include "trace/leads/move.h"

#define MAX_ROLES	32
#define NO_ROLE		0

struct role {
	struct trace_name *name;	/* of the last file to have it; held */
	uint32_t id;
	bool open, may[2];		/* by IXSTAT_GAP_READS and IXSTAT_GAP_WRITES */
	uint64_t position;		/* of its descriptor */
	uint64_t end;			/* of the last call that gave an offset */
	int64_t jump;			/* which that call made */
	bool lost_position, lost_end;	/* a gap may have moved them */
};

/* Of one process. All zeros is an empty one. */
struct roles {
	struct role of[MAX_ROLES];	/* the last to be used first */
	unsigned int length;
};

/* Notes one of the calls that @call stands for. */
struct move roles_learn(struct roles *roles, const struct trace_call *call, uint64_t index);

void roles_note_gap(struct roles *roles);

/* Sets the call's name and argument. It has no name if no file has that role. */
void roles_enact(const struct roles *roles, const struct move *move, struct trace_call *call);

/* The only open file on which such a call can have been made, or NULL. */
const struct role *roles_only(const struct roles *roles, unsigned int sum);

void roles_free(struct roles *roles);

#endif
