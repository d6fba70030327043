/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording holds beside its counts or its trace. The texts are hostile. */
#ifndef IXSTAT_RECORD_FACTS_H
#define IXSTAT_RECORD_FACTS_H

#include "model/moment.h"
#include "model/node.h"
#include "profile/launch.h"
#include "record/fields.h"

/* What findings need to know of the recorded host, so that any machine finds the same. */
struct host_facts {
	struct node_facts node;
	const char *thresholds;	/* lines of name=value, for those that were set; or NULL */
	const char *machine, *kernel;	/* as uname -m and -r give them; may be NULL */
	const char *release;	/* of the ixstat that measured it; likewise */
};

/* A traced run writes these at the start, and again at the end. */
struct run_facts {
	struct moment moment;	/* of the start */
	uint64_t boot_ns;	/* CLOCK_BOOTTIME at that moment, as events have it */
	const char *user, *directory;	/* of ixstat itself; may be NULL */
	struct host_facts host;
	uint64_t max_uses, max_bytes;	/* for profile_new() */
	uint64_t history_bytes;	/* for inference_start() */
	bool unfolded;		/* each call was timed on its own */
	bool leads;		/* threads may have been muted, so the trace has gaps to fill */
	struct launch launch;	/* of ixstat itself */

	/* What was followed: one of these. */
	char *const *command;
	const char *job;
	uint32_t pid;

	bool ended;		/* if not, ixstat died or the file is cut */
	int status;		/* as wait() gives it; 0 unless ended */
	uint64_t reader_ns;	/* see struct profile; 0 unless ended */
	const char *quota;	/* likewise; may be NULL */
	bool reader_in_quota;	/* likewise */
	bool names_cut_short;	/* likewise */
	uint64_t elapsed_ns;	/* unless ended, as far as the trace goes */
};

/* Notes the time, host, user and directory. */
void run_facts_begin(struct run_facts *facts);

/* This exists only to be written and read as an item. */
struct process_item {
	uint32_t pid;
	struct bytes arguments, variables;
};

extern const struct field host_fields[], run_fields[], word_fields[], volume_fields[], process_fields[];

#endif
