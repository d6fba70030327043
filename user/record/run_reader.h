/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Plays a traced run's recording. For its profile:
 *
 *	if (!run_reader_open(&run, path))
 *		return false;
 *	profile = run_reader_new_profile(&run);
 *	run_reader_play(&run, &profile->sink, profile);
 */
#ifndef IXSTAT_RECORD_RUN_READER_H
#define IXSTAT_RECORD_RUN_READER_H

#include "profile/profile.h"
#include "record/facts.h"
#include "record/reader.h"

struct run_reader {
	struct reader file;
	struct run_facts facts;	/* how it ended is known only once it has been played */
	bool shows_progress;	/* true at first */

	/* Once it has been played. */
	struct trace_status status;	/* not complete if any of the trace was lost */
	struct list volumes;		/* of struct volume */

	struct list words;
};

bool run_reader_open(struct run_reader *run, const char *path);

/* Returns an empty profile with the same limits as the run's own had. */
struct profile *run_reader_new_profile(const struct run_reader *run);

/*
 * Hands every event to @sink, in constant memory. If @profile is given, @sink must pass
 * them on to it; the profile then also gets the mounts and commands, and is finished.
 * Damage gets a warning, and what can be read is played. It can be played again.
 */
void run_reader_play(struct run_reader *run, struct trace_sink *sink, struct profile *profile);

/* Frees the command and the volumes. */
void run_reader_close(struct run_reader *run);

#endif
