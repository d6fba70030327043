// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "model/ledger.h"

/* A field that does not apply to a kind of row is 0 in all of them. */
static int compare_accounts(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	int order = compare_numbers(a->serial, b->serial) ?: compare_numbers(a->kind, b->kind);

	if (order)
		return order;
	if (a->kind != IXSTAT_KIND_MOUNT && a->kind != IXSTAT_KIND_CGROUP)
		return compare_numbers(a->cpu, b->cpu) ?: compare_numbers(a->nr, b->nr) ?:
		       compare_numbers(a->abi, b->abi);
	order = compare_numbers(a->cgroup, b->cgroup) ?: compare_numbers(a->uid, b->uid);
	return order || !is_remainder(a) ? order : compare_numbers(a->exited, b->exited);
}

/*
 * Only a whole snapshot shows which rows have gone. An expired row is known to
 * have exited, so those can wait until they are half the ledger. An evicted one
 * may have gone before we saw it exit.
 */
uint64_t ledger_since(const struct ledger *ledger)
{
	if (ledger->meta.evicted != ledger->whole.evicted ||
	    ledger->meta.expired - ledger->whole.expired > ledger->accounts.length / 2)
		return 0;
	return ledger->meta.time_ns;
}

static void free_account(void *account)
{
	free(((struct account *)account)->memo);
	free(account);
}

void ledger_free(struct ledger *ledger)
{
	tdestroy(ledger->index, free_account);
	free(ledger->accounts.items);
	free(ledger->risen.items);
	names_free(&ledger->names);
	*ledger = (struct ledger){
		.on_hotplug = ledger->on_hotplug,
		.on_reload = ledger->on_reload,
		.reloads = ledger->reloads,
	};
}

void ledger_begin(struct ledger *ledger, const struct meta *meta, uint64_t since_ns)
{
	if (ledger->meta.time_ns && ledger->meta.load_id != meta->load_id) {
		if (ledger->on_reload)
			ledger->on_reload(ledger);
		ledger_free(ledger);
		ledger->reloads++;
	}
	ledger->first = !ledger->meta.time_ns;
	ledger->meta = *meta;
	/* Every row of a new load is newer than any time from the old one. */
	if (!since_ns || ledger->first) {
		ledger->whole = *meta;
		ledger->unswept = true;
	}
}

static struct account *account_for(struct ledger *ledger, const struct label *label)
{
	void **slot = must(tsearch(label, &ledger->index, compare_accounts));

	if (*slot == label) {
		*slot = must(calloc(1, sizeof(struct account)));
		list_add(&ledger->accounts, *slot);
	}
	return *slot;
}

/* A wait's total at @time_ns, if the row's tasks have just waited on. */
static uint64_t wait_at(const struct account *account, int wait, uint64_t time_ns)
{
	uint64_t elapsed_ns = time_ns > account->seen_ns ? time_ns - account->seen_ns : 0;

	return account->row.counts.of[WAIT_COUNTER(wait)] +
	       account->row.label.waiting[wait] * elapsed_ns;
}

/*
 * How much of a wait earlier intervals have had. It is worked out on demand, so
 * that settling need not visit sleepers. If they had too much, because clocks
 * differ, it stays ahead until the row catches up.
 */
static uint64_t settled_wait(const struct ledger *ledger, const struct account *account, int wait)
{
	uint64_t known = account->settled_waits[wait];

	if (account->seen_ns > ledger->settled_ns)
		return known;
	return max_u64(known, wait_at(account, wait, ledger->settled_ns));
}

uint64_t ledger_waited(const struct ledger *ledger, const struct account *account, int wait)
{
	uint64_t until_ns = ledger_lists(ledger, account) ? ledger->meta.time_ns : 0;
	uint64_t now = wait_at(account, wait, until_ns), before = settled_wait(ledger, account, wait);

	return now > before ? now - before : 0;
}

/* Returns whether any rose. Linux lets some times step back, which is no rise. */
static bool take_counts(struct account *account, const struct counts *counts)
{
	struct counts *known = &account->row.counts;
	bool same_sizes = !memcmp(known->sizes, counts->sizes, sizeof(known->sizes)), any = false;

	for (int wait = 0; wait < NR_WAITS; wait++)
		known->of[WAIT_COUNTER(wait)] = counts->of[WAIT_COUNTER(wait)];
	for (int i = 0; i < (same_sizes ? IXSTAT_NR_COUNTERS : NR_SLOTS); i++) {
		if (counts->slots[i] <= known->slots[i])
			continue;
		account->rise.slots[i] += counts->slots[i] - known->slots[i];
		known->slots[i] = counts->slots[i];
		any = true;
	}
	known->measured = counts->measured;
	account->rise.measured = counts->measured;
	return any;
}

void ledger_put(struct ledger *ledger, const struct row *row)
{
	struct account *account = account_for(ledger, &row->label);
	bool any;

	if (row->label.online != account->row.label.online && !ledger->first && ledger->on_hotplug)
		ledger->on_hotplug(row->label.cpu, row->label.online);
	names_learn(&ledger->names, &row->label);

	for (int wait = 0; wait < NR_WAITS; wait++)
		account->settled_waits[wait] = settled_wait(ledger, account, wait);
	any = take_counts(account, &row->counts);
	account->row.label = row->label;
	account->seen_ns = ledger->meta.time_ns;
	account->dropped = false;
	if (any && !account->risen) {
		account->risen = true;
		list_add(&ledger->risen, account);
	}
}

void ledger_drop(struct ledger *ledger, const struct label *label)
{
	account_for(ledger, label)->dropped = true;
	ledger->unswept = true;
}

/* Cgroup rows come with tasks, processes and mounts alike, and lack no counter of their own accord. */
const char *ledger_blind_spot(const struct ledger *ledger)
{
	const struct account *account;

	list_for_each(account, &ledger->risen) {
		if (account->row.label.kind != IXSTAT_KIND_CGROUP)
			continue;
		if (!(account->rise.measured & (BIT(IXSTAT_SYSCL) | FILE_CALLS)))
			return "no system or file calls are counted: the module has syscalls=0";
		if (account->rise.of[IXSTAT_UNMEASURED])
			return "io_uring is in use, but counts only as 'unmeasured' before Linux 6.1";
	}
	return NULL;
}

void ledger_restart(struct ledger *ledger, enum ixstat_kind kind)
{
	struct account *account;

	list_for_each(account, &ledger->accounts)
		if (account->row.label.kind == kind)
			account->row.counts = (struct counts){};
}

static void sweep(struct ledger *ledger)
{
	struct account *account;
	size_t kept = 0;

	list_for_each(account, &ledger->accounts) {
		if (ledger_lists(ledger, account)) {
			ledger->accounts.items[kept++] = account;
			continue;
		}
		tdelete(account, &ledger->index, compare_accounts);
		free_account(account);
	}
	ledger->accounts.length = kept;
}

void ledger_settle(struct ledger *ledger)
{
	struct account *account;

	list_for_each(account, &ledger->risen) {
		memset(account->rise.slots, 0, sizeof(account->rise.slots));
		account->risen = false;
	}
	ledger->risen.length = 0;
	ledger->settled_ns = ledger->meta.time_ns;
	if (ledger->unswept)
		sweep(ledger);
	ledger->unswept = false;
}

void ledger_prune(struct ledger *ledger)
{
	struct names kept = { .renamings = ledger->names.renamings };
	const struct account *account;

	list_for_each(account, &ledger->accounts)
		names_carry(&kept, &ledger->names, &account->row.label);
	names_free(&ledger->names);
	ledger->names = kept;
}
