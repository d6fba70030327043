/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that a process has open. Each gets an id from the shape of its path, and from its
 * order among open files of that shape. So ranks that behave alike get the same ids.
 */
#ifndef IXSTAT_LEADS_OPEN_FILES_H
#define IXSTAT_LEADS_OPEN_FILES_H

#include "trace/leads/call_pattern.h"

#define MAX_OPEN_FILES	32
#define NO_FILE_ID		0

struct open_file {
	struct trace_name *name;	/* of the last file with this id; held */
	uint32_t id;
	bool open, may[2];		/* by IXSTAT_GAP_READS and IXSTAT_GAP_WRITES */
	uint64_t position;		/* of its descriptor */
	uint64_t end;			/* of the last call that gave an offset */
	int64_t jump;			/* which that call made */
	bool lost_position, lost_end;	/* a gap may have moved them */
};

/* Of one process. All zeros is an empty one. */
struct open_files {
	struct open_file of[MAX_OPEN_FILES];	/* the most recently used comes first */
	unsigned int length;
};

/* Notes one of the calls that @call stands for. */
struct call_pattern open_files_note_call(struct open_files *files, const struct trace_call *call,
					 uint64_t index);

void open_files_note_gap(struct open_files *files);

/* Sets the call's name and argument. The name is NULL if no file has the pattern's id. */
void open_files_resolve(const struct open_files *files, const struct call_pattern *pattern,
			struct trace_call *call);

/* The only open file on which such a call can have been made, or NULL. */
const struct open_file *open_files_only(const struct open_files *files, unsigned int sum);

void open_files_free(struct open_files *files);

#endif
