/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the counts of rows that the module dropped before we read them, as when a reader
 * was stopped. An owner's listed cgroup rows hold all that the owner has ever done, and so
 * do the mount rows. What they have beyond all the rows that we have seen is missing.
 */
#ifndef IXSTAT_UNSEEN_H
#define IXSTAT_UNSEEN_H

#include "lib/map.h"
#include "model/row.h"

/* The rows that are made for those counts have serials from here up, which JSON can hold. */
#define UNSEEN_SERIAL	BIT(52)

static inline bool is_unseen(const struct label *label)
{
	return label->serial >= UNSEEN_SERIAL;
}

#define UNSEEN_NOTICE	"some rows went before they could be read; their counts are in " OTHER

struct ledger;

/* The sums of one owner's rows of one kind. They may wrap, so their differences are signed. */
struct balance {
	struct counts past;		/* of rows that are forgotten, or were missing at the start */
	struct counts seen, expected;	/* by the latest snapshot */
	struct counts measured_seen, measured_expected;

	uint64_t refused_serial;	/* the highest that was left out */
	uint64_t interval_ns;		/* the start of the interval that admitted is for */
	unsigned int admitted;
};

struct balance_key {
	uint32_t uid, kind;
};

/* All zeros follows no kind of row, which is right for a recording. */
struct unseen {
	uint32_t kinds;		/* a bit for each kind of row that is followed */
	bool refused;		/* a row has been left out since the last unseen_measure() */
	bool ever_refused;
	uint64_t serial;

	MAP(struct balance_key, struct balance) balances;
};

/* Call it after a whole snapshot. With @from_now, what is missing already is left out. */
void unseen_start(struct ledger *ledger, uint32_t kinds, bool from_now);

/*
 * Call it after a whole snapshot. If it returns true, take another snapshot of any kind, and call
 * unseen_enter().
 */
bool unseen_measure(struct ledger *ledger);

/*
 * Puts what is missing in the ledger, as an OTHER row for each owner and kind. Returns false
 * if that may not be all, because counts changed in the middle of a snapshot.
 */
bool unseen_enter(struct ledger *ledger);

/* For the ledger: whether to leave out this new row, of a task or process that has exited. */
bool unseen_refuses(struct ledger *ledger, const struct label *label, bool short_of_room);

/* For the ledger, as it forgets a row with these final counts. */
void unseen_forget(struct unseen *unseen, const struct row *row);

#endif
