// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "model/ledger.h"

/* A CPU's serial is 0, and every other row's cpu. */
static int compare_accounts(const void *left, const void *right)
{
	const struct label *a = left, *b = right;

	return compare_numbers(a->serial, b->serial) ?: compare_numbers(a->cpu, b->cpu);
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

void ledger_free(struct ledger *ledger)
{
	tdestroy(ledger->index, free);
	free(ledger->accounts.items);
	free(ledger->risen.items);
	*ledger = (struct ledger){ .on_hotplug = ledger->on_hotplug, .reloads = ledger->reloads };
}

void ledger_begin(struct ledger *ledger, const struct meta *meta, uint64_t since_ns)
{
	if (ledger->meta.time_ns && ledger->meta.load_id != meta->load_id) {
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

void ledger_put(struct ledger *ledger, const struct row *row)
{
	struct account *account = account_for(ledger, &row->label);
	uint64_t any = 0;

	if (row->label.online != account->row.label.online && !ledger->first && ledger->on_hotplug)
		ledger->on_hotplug(row->label.cpu, row->label.online);

	for (int i = 0; i < NR_SLOTS; i++) {
		uint64_t more = row->counts.slots[i] - account->row.counts.slots[i];

		account->rise.slots[i] += more;
		any |= more;
	}
	account->rise.measured = row->counts.measured;
	account->row = *row;
	account->seen_ns = ledger->meta.time_ns;
	if (any && !account->risen) {
		account->risen = true;
		list_add(&ledger->risen, account);
	}
}

static void sweep(struct ledger *ledger)
{
	struct account *account;
	size_t kept = 0;

	list_for_each(account, &ledger->accounts) {
		if (account->seen_ns >= ledger->whole.time_ns) {
			ledger->accounts.items[kept++] = account;
			continue;
		}
		tdelete(account, &ledger->index, compare_accounts);
		free(account);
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
	if (ledger->unswept)
		sweep(ledger);
	ledger->unswept = false;
}
