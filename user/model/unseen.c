// SPDX-License-Identifier: GPL-2.0-only
#include "model/ledger.h"

/* However many rows the others hold, each owner gets this many of a kind in an interval. */
#define ASSURED_ROWS	1000
#define OWNED_KINDS	(BIT(IXSTAT_KIND_TASK) | BIT(IXSTAT_KIND_PROCESS) | BIT(IXSTAT_KIND_MOUNT))

static struct balance *balance_of(struct unseen *unseen, uint32_t uid, enum ixstat_kind kind)
{
	return map_at(&unseen->balances, ((struct balance_key){ uid, kind }));
}

static void add_row(struct unseen *unseen, const struct row *row, bool listed)
{
	enum ixstat_kind kind = row->label.kind;
	struct balance *balance = balance_of(unseen, row->label.uid, kind);

	if (!is_inherited(&row->label))
		counts_add(&balance->seen, &row->counts);
	if (!listed || kind_is_task(kind))
		return;
	counts_add(&balance->expected, &row->counts);
	/* An owner's task rows must add up to the cgroup rows, and so must the process rows. */
	for (int part = IXSTAT_KIND_TASK; kind == IXSTAT_KIND_CGROUP && kind_is_task(part); part++)
		if (unseen->kinds & BIT(part))
			balance_of(unseen, row->label.uid, part)->expected = balance->expected;
}

static void add_up(struct ledger *ledger)
{
	struct unseen *unseen = &ledger->unseen;
	const struct account *account;
	struct balance *balance;
	struct row row;

	map_for_each(balance, &unseen->balances) {
		balance->seen = balance->past;
		balance->expected = (struct counts){};
	}
	list_for_each(account, &ledger->accounts) {
		if (!(unseen->kinds & BIT(account->kind)))
			continue;
		ledger_total(ledger, account, &row);
		add_row(unseen, &row, ledger_lists(ledger, account));
	}
}

void unseen_start(struct ledger *ledger, uint32_t kinds, bool from_now)
{
	struct balance *balance;

	ledger->unseen.kinds = (kinds & OWNED_KINDS) | BIT(IXSTAT_KIND_CGROUP);
	if (!from_now)
		return;
	add_up(ledger);
	map_for_each(balance, &ledger->unseen.balances)
		for (int i = 0; i < NR_SLOTS; i++)
			balance->past.slots[i] = balance->expected.slots[i] - balance->seen.slots[i];
}

/* Waits are timed by two different clocks, so they never add up exactly. */
static bool is_exact(int slot)
{
	return slot >= IXSTAT_NR_COUNTERS || !(WAIT_COUNTERS & BIT(slot));
}

/* Returns whether @expected has more of an exact counter than @seen. */
static bool subtract(struct counts *missing, const struct counts *expected, const struct counts *seen)
{
	bool any = false;

	missing->measured = expected->measured;
	for (int i = 0; i < NR_SLOTS; i++) {
		int64_t more = (int64_t)(expected->slots[i] - seen->slots[i]);

		missing->slots[i] = more > 0 ? more : 0;
		any |= more > 0 && is_exact(i);
	}
	return any;
}

bool unseen_measure(struct ledger *ledger)
{
	struct unseen *unseen = &ledger->unseen;
	struct balance *balance;
	bool any = false;

	unseen->refused = false;
	add_up(ledger);
	map_for_each(balance, &unseen->balances) {
		balance->measured_seen = balance->seen;
		balance->measured_expected = balance->expected;
		any |= subtract(&(struct counts){}, &balance->expected, &balance->seen);
	}
	return any;
}

/* Whether two snapshots agree on what is missing. */
static bool is_steady(const struct balance *balance)
{
	for (int i = 0; i < NR_SLOTS; i++)
		if (is_exact(i) && balance->expected.slots[i] - balance->seen.slots[i] !=
				   balance->measured_expected.slots[i] - balance->measured_seen.slots[i])
			return false;
	return true;
}

/* The row is dropped at once, so it appears in one interval only. */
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
 * A row that comes late in a snapshot may be newer than an early one, which looks like a loss. To
 * never report too much, subtract what was seen later from what was expected earlier.
 */
static bool enter_balance(struct ledger *ledger, struct balance *balance)
{
	struct balance_key key = map_key(&ledger->unseen.balances, balance);
	bool steady = is_steady(balance);
	struct counts expected = balance->expected;
	struct row row;

	for (int i = 0; !steady && i < NR_SLOTS; i++)
		expected.slots[i] = min_u64(expected.slots[i], balance->measured_expected.slots[i]);
	if (subtract(&row.counts, &expected, &balance->seen))
		put_other(ledger, &row, key.uid, key.kind);
	return steady;
}

bool unseen_enter(struct ledger *ledger)
{
	struct balance *balance;
	bool steady = true;

	add_up(ledger);
	map_for_each(balance, &ledger->unseen.balances)
		steady &= enter_balance(ledger, balance);
	return steady;
}

bool unseen_refuses(struct ledger *ledger, const struct label *label, bool short_of_room)
{
	struct unseen *unseen = &ledger->unseen;
	struct balance *balance;

	if (!(unseen->kinds & BIT(label->kind)) || !(short_of_room || unseen->ever_refused) ||
	    is_unseen(label))
		return false;
	balance = balance_of(unseen, label->uid, label->kind);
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
		counts_add(&balance_of(unseen, row->label.uid, row->label.kind)->past, &row->counts);
}
