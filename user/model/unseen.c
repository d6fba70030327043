// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "model/ledger.h"

/* However many rows the others hold, each owner gets this many of a kind in an interval. */
#define ASSURED_ROWS	1000

#define for_each_kind(kind, unseen)							\
	for (enum ixstat_kind kind = IXSTAT_KIND_TASK; (kind) <= IXSTAT_KIND_MOUNT; (kind)++)	\
		if ((unseen)->kinds & BIT(kind))

/* Of one owner's rows of one kind. Sums wrap, so their differences are signed. */
struct balance {
	struct counts past;		/* of rows that are forgotten, or were missing at the start */
	struct counts seen, truth;	/* by the latest snapshot */
	struct counts measured_seen, measured_truth;

	uint64_t refused_serial;	/* the highest that was left out */
	uint64_t interval_ns;		/* the start of the interval that admitted is for */
	unsigned int admitted;
};

struct owner {
	uint32_t uid;
	struct balance balances[IXSTAT_KIND_MOUNT - IXSTAT_KIND_TASK + 1];
};

static struct owner *owner_of(struct unseen *unseen, uint32_t uid)
{
	struct owner **slot = must(tsearch(&uid, &unseen->index, compare_leading_ids));

	if ((void *)*slot == &uid) {
		*slot = must(calloc(1, sizeof(**slot)));
		(*slot)->uid = uid;
		list_add(&unseen->owners, *slot);
	}
	return *slot;
}

static struct balance *balance_of(struct owner *owner, enum ixstat_kind kind)
{
	return &owner->balances[kind - IXSTAT_KIND_TASK];
}

/* This remainder's counts have been in other rows before. */
static bool is_inherited(const struct label *label)
{
	return is_remainder(label) && label->exited;
}

static void add_row(struct unseen *unseen, const struct row *row, bool listed)
{
	struct owner *owner = owner_of(unseen, row->label.uid);
	struct balance *balance = balance_of(owner, row->label.kind);

	if (!is_inherited(&row->label))
		counts_add(&balance->seen, &row->counts);
	if (listed && !kind_is_task(row->label.kind))
		counts_add(&balance->truth, &row->counts);
}

static void add_up(struct ledger *ledger)
{
	struct unseen *unseen = &ledger->unseen;
	const struct account *account;
	struct owner *owner;
	struct row row;

	list_for_each(owner, &unseen->owners) {
		for_each_kind(kind, unseen) {
			balance_of(owner, kind)->seen = balance_of(owner, kind)->past;
			balance_of(owner, kind)->truth = (struct counts){};
		}
	}
	list_for_each(account, &ledger->accounts) {
		if (!(unseen->kinds & BIT(account->key.kind)))
			continue;
		ledger_total(ledger, account, &row);
		add_row(unseen, &row, ledger_lists(ledger, account));
	}
	list_for_each(owner, &unseen->owners) {
		balance_of(owner, IXSTAT_KIND_TASK)->truth = balance_of(owner, IXSTAT_KIND_CGROUP)->truth;
		balance_of(owner, IXSTAT_KIND_PROCESS)->truth = balance_of(owner, IXSTAT_KIND_CGROUP)->truth;
	}
}

void unseen_start(struct ledger *ledger, uint32_t kinds, bool from_now)
{
	struct unseen *unseen = &ledger->unseen;
	struct owner *owner;

	unseen->kinds = kinds | BIT(IXSTAT_KIND_CGROUP);
	if (!from_now)
		return;
	add_up(ledger);
	list_for_each(owner, &unseen->owners) {
		for_each_kind(kind, unseen) {
			struct balance *balance = balance_of(owner, kind);

			for (int i = 0; i < NR_SLOTS; i++)
				balance->past.slots[i] = balance->truth.slots[i] - balance->seen.slots[i];
		}
	}
}

/* Waits go by two clocks, and so never quite add up. */
static bool is_exact(int slot)
{
	return slot < WAIT_COUNTER(0) || slot >= WAIT_COUNTER(NR_WAITS);
}

/* Returns whether @truth has more of an exact counter than @seen. */
static bool subtract(struct counts *missing, const struct counts *truth, const struct counts *seen)
{
	bool any = false;

	missing->measured = truth->measured;
	for (int i = 0; i < NR_SLOTS; i++) {
		int64_t more = (int64_t)(truth->slots[i] - seen->slots[i]);

		missing->slots[i] = more > 0 ? more : 0;
		any |= more > 0 && is_exact(i);
	}
	return any;
}

bool unseen_measure(struct ledger *ledger)
{
	struct unseen *unseen = &ledger->unseen;
	struct owner *owner;
	bool any = false;

	unseen->refused = false;
	add_up(ledger);
	list_for_each(owner, &unseen->owners) {
		for_each_kind(kind, unseen) {
			struct balance *balance = balance_of(owner, kind);

			balance->measured_seen = balance->seen;
			balance->measured_truth = balance->truth;
			any |= subtract(&(struct counts){}, &balance->truth, &balance->seen);
		}
	}
	return any;
}

/* Whether two snapshots agree on what is missing. */
static bool is_steady(const struct balance *balance)
{
	for (int i = 0; i < NR_SLOTS; i++)
		if (is_exact(i) && balance->truth.slots[i] - balance->seen.slots[i] !=
				   balance->measured_truth.slots[i] - balance->measured_seen.slots[i])
			return false;
	return true;
}

/* It is dropped at once, and so counts in one interval. */
static void put_other(struct ledger *ledger, struct row *row, uint32_t uid, enum ixstat_kind kind)
{
	struct unseen *unseen = &ledger->unseen;

	/* The time keeps apart the rows of recorders that follow one another. */
	unseen->serial = max_u64(unseen->serial + 1, UNSEEN_SERIAL + ledger->meta.time_ns / 1000);
	row->label = (struct label){ .kind = kind, .serial = unseen->serial, .uid = uid };
	if (kind_is_task(kind)) {
		row->label.tid = NO_ID;
		row->label.pid = NO_ID;
		row->label.exited = 1;
		strcpy(row->label.comm, OTHER);
	} else if (kind == IXSTAT_KIND_MOUNT) {
		row->label.mount = OTHER;
	}
	ledger_put(ledger, row);
	ledger_drop(ledger, &row->label);
}

/*
 * A row late in a snapshot may be newer than an early one, which looks like a loss.
 * The earlier truth less what was seen later is never too much.
 */
static bool enter_balance(struct ledger *ledger, struct owner *owner, enum ixstat_kind kind)
{
	const struct balance *balance = balance_of(owner, kind);
	bool steady = is_steady(balance);
	struct counts truth = balance->truth;
	struct row row;

	for (int i = 0; !steady && i < NR_SLOTS; i++)
		truth.slots[i] = min_u64(truth.slots[i], balance->measured_truth.slots[i]);
	if (subtract(&row.counts, &truth, &balance->seen))
		put_other(ledger, &row, owner->uid, kind);
	return steady;
}

bool unseen_enter(struct ledger *ledger)
{
	struct owner *owner;
	bool steady = true;

	add_up(ledger);
	list_for_each(owner, &ledger->unseen.owners)
		for_each_kind(kind, &ledger->unseen)
			steady &= enter_balance(ledger, owner, kind);
	return steady;
}

bool unseen_refuses(struct ledger *ledger, const struct label *label, bool short_of_room)
{
	struct unseen *unseen = &ledger->unseen;
	struct balance *balance;

	if (!(unseen->kinds & BIT(label->kind)) || !(short_of_room || unseen->ever_refused) ||
	    is_unseen(label))
		return false;
	balance = balance_of(owner_of(unseen, label->uid), label->kind);
	/* Rows come in the order of their serials, so this one has been left out before. */
	if (label->serial <= balance->refused_serial)
		return true;
	if (balance->interval_ns != ledger->settled_ns) {
		balance->interval_ns = ledger->settled_ns;
		balance->admitted = 0;
	}
	if (++balance->admitted <= ASSURED_ROWS || !short_of_room)
		return false;
	balance->refused_serial = label->serial;
	unseen->refused = true;
	unseen->ever_refused = true;
	return true;
}

void unseen_forget(struct unseen *unseen, const struct row *row)
{
	if (!is_inherited(&row->label))
		counts_add(&balance_of(owner_of(unseen, row->label.uid), row->label.kind)->past,
			   &row->counts);
}

void unseen_free(struct unseen *unseen)
{
	tdestroy(unseen->index, keep);
	list_free(&unseen->owners);
}
