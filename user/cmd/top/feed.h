/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the source on time. One ledger holds every kind of row, and is settled
 * only when the next interval is read, so any view can be made of the last one.
 */
#ifndef IXSTAT_FEED_H
#define IXSTAT_FEED_H

#include "cmd/top/history.h"
#include "source/source.h"

#define UNSEEN_SENTENCE	"Some rows went before they could be read; their counts are in " OTHER "."

struct feed {
	struct source source;
	struct history history;
	uint64_t interval_ns;
	bool ready;		/* the ledger's rises are those of a known time */
	bool watch_is_new;	/* the watch has counted no system calls yet */
	bool at_end;		/* of a recording */
	const char *notice;	/* for the user, or NULL */

	uint64_t read_ns, deadline_ns, notice_ns;
	bool ended;		/* the interval is complete */
};

/* Exits if the source cannot be read. An @interval_ns of 0 means the usual one. */
void feed_open(struct feed *feed, const struct origin *origin, uint64_t interval_ns);

/* System calls cost extra, so they are counted only while shown. @pid is 0 for all. */
void feed_watch(struct feed *feed, bool watch, uint32_t pid);

/* When to call feed_read(), by monotonic_ns(). */
uint64_t feed_due_ns(const struct feed *feed);

/* Returns whether there is something new to show. */
bool feed_read(struct feed *feed, const struct selection *shown);

void feed_note_reload(struct feed *feed);
void feed_close(struct feed *feed);

#endif
