/* SPDX-License-Identifier: GPL-2.0-only */
/* What a traced run's recording holds beside the trace. Its texts are hostile. */
#ifndef IXSTAT_RECORD_RUN_FACTS_H
#define IXSTAT_RECORD_RUN_FACTS_H

#include "model/moment.h"
#include "profile/launch.h"
#include "record/site.h"

/* They are written at the start, and again at the end. */
struct run_facts {
	struct moment moment;	/* of the start */
	uint64_t boot_ns;	/* CLOCK_BOOTTIME at that moment, as events have it */
	const char *user, *directory;	/* of ixstat itself; may be NULL */
	struct site site;
	uint64_t max_uses, max_bytes;	/* for profile_new() */
	uint64_t history_bytes;	/* for inference_limit() */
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
	uint64_t elapsed_ns;	/* unless ended, as far as the trace goes */
};

/* Notes the time, host, user and directory. */
void run_facts_begin(struct run_facts *facts);

/* These exist only to be written and read as items. */
struct word_item {
	struct bytes word;
};

struct process_item {
	uint32_t pid;
	struct bytes arguments, variables;
};

extern const struct field run_fields[], word_fields[], volume_fields[], process_fields[];

#endif
