// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/serve/exporter.h"
#include "lib/clock.h"
#include "lib/intern.h"

/* However often users ask, the module is read for them a tenth of the time at most. */
#define USER_PAUSE_RATIO	10

/* Rows go only after a whole snapshot, and their names with them. */
static void settle(struct exporter *exporter, struct ledger *ledger)
{
	bool was_whole = ledger->unswept;

	ledger_settle(ledger);
	if (!was_whole)
		return;
	ledger_prune(&exporter->counted.ledger);
	ledger_prune(&exporter->judged.ledger);
	warden_mark(&exporter->warden);
	intern_sweep();
}

static void count(struct exporter *exporter, uint64_t now_ns)
{
	struct source *source = &exporter->counted;
	bool failed = !source_read(source);

	exporter->metrics.up = !source->absent;
	exporter->next_count_ns = now_ns + MAX_UNREAD_NS;
	if (failed)
		return;
	/* A dump that an unload cut short has still brought some rows. */
	if (source->ledger.meta.time_ns != source->ledger.settled_ns)
		metrics_take(&exporter->metrics, &source->ledger);
	settle(exporter, &source->ledger);
}

/* The first snapshot has totals, which say nothing of rates. */
static void step(struct exporter *exporter)
{
	struct ledger *ledger = &exporter->judged.ledger;
	uint64_t before_ns = ledger->meta.time_ns;

	if (!source_read(&exporter->judged))
		return;
	if (before_ns)
		warden_judge(&exporter->warden, ledger, ledger->meta.time_ns - before_ns ?: WARDEN_STEP_NS);
	settle(exporter, ledger);
}

void exporter_start(struct exporter *exporter, uint64_t now_ns)
{
	metrics_init(&exporter->metrics);
	exporter->warden.metrics = &exporter->metrics;
	exporter->judged.module.kinds = WARDEN_KINDS;
	exporter->judged.quiet = true;
	exporter->judged.retries = true;
	exporter->counted.retries = true;
	exporter->counted.module.kinds = BIT(IXSTAT_KIND_CGROUP) | BIT(IXSTAT_KIND_MOUNT);
	exporter->counted.absent = true;
	count(exporter, now_ns);
	if (exporter->counted.absent && !source_failed(&exporter->counted))
		warnx("the module is not loaded; waiting for it");
}

uint64_t exporter_run(struct exporter *exporter, uint64_t now_ns)
{
	if (now_ns >= exporter->next_count_ns)
		count(exporter, now_ns);
	if (!exporter->warden.limits.length) {
		ledger_free(&exporter->judged.ledger);
		return exporter->next_count_ns;
	}
	if (now_ns >= exporter->next_step_ns) {
		step(exporter);
		exporter->next_step_ns = deadline_after(now_ns, exporter->next_step_ns, WARDEN_STEP_NS);
	}
	return min_u64(exporter->next_count_ns, exporter->next_step_ns);
}

struct buffer exporter_page(struct exporter *exporter, uint32_t uid, uint64_t now_ns)
{
	uint64_t start_ns = monotonic_ns();

	if (uid == EVERYONE) {
		count(exporter, now_ns);
	} else if (now_ns >= exporter->next_user_count_ns) {
		count(exporter, now_ns);
		exporter->next_user_count_ns = now_ns + USER_PAUSE_RATIO * (monotonic_ns() - start_ns);
	}
	return page_make(&exporter->metrics, uid, now_ns);
}

void exporter_free(struct exporter *exporter)
{
	warden_stop(&exporter->warden);
	metrics_free(&exporter->metrics);
	ledger_free(&exporter->counted.ledger);
	ledger_free(&exporter->judged.ledger);
	source_close(&exporter->counted);
	source_close(&exporter->judged);
}
