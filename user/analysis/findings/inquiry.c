// SPDX-License-Identifier: GPL-2.0-only
/* Applies the rules: sums what each holds against the suspects, and names the worst. */
#include <string.h>
#include <sys/param.h>

#include "analysis/findings/inquiry.h"
#include "lib/intern.h"

struct actor *inquiry_add_actor(struct inquiry *inquiry, uint32_t pid, const char *comm,
				const struct counts *counts)
{
	struct actor *actor = must(malloc(sizeof(*actor)));

	*actor = (struct actor){ .pid = pid, .comm = comm, .counts = counts };
	list_add(&inquiry->actors, actor);
	list_add(&inquiry->selves, inquiry_add_calls(inquiry, actor, NULL));
	return actor;
}

struct suspect *inquiry_add_calls(struct inquiry *inquiry, struct actor *actor,
				  const struct figures *figures)
{
	struct suspect *suspect = must(malloc(sizeof(*suspect)));

	*suspect = (struct suspect){ .actor = actor, .figures = figures };
	list_add(&inquiry->suspects, suspect);
	return suspect;
}

uint64_t calls_of(const struct suspect *suspect, unsigned int kinds)
{
	uint64_t calls = 0;

	for (kinds &= ~suspect->explained; kinds; kinds &= kinds - 1)
		calls += figures_of(suspect->figures, __builtin_ctz(kinds)).calls;
	return calls;
}

/* A trace times a call from inside the kernel, and takes some time itself. */
double untraced_ns(const struct inquiry *inquiry, uint64_t calls, uint64_t took_ns)
{
	const struct node *node = inquiry->node;
	double timing_ns = inquiry->traced ? (double)calls * node->timing_ns : 0;

	return MAX((double)took_ns - timing_ns, 0) + (double)calls * node->syscall_ns;
}

double cost_of(const struct inquiry *inquiry, const struct suspect *suspect, unsigned int kinds)
{
	const struct figures *figures = suspect->figures;
	double ns = 0;

	for (kinds &= ~suspect->explained; kinds; kinds &= kinds - 1) {
		int kind = __builtin_ctz(kinds);

		if (figures_of(figures, kind).calls)
			ns += untraced_ns(inquiry, figures_of(figures, kind).calls, figures_of(figures, kind).ns);
	}
	return ns;
}

double kernel_share_ns(const struct counts *counts, uint64_t calls)
{
	uint64_t entries = counts_sum(counts, BIT(IXSTAT_SYSCL) | BIT(IXSTAT_MINF) | BIT(IXSTAT_MJF));

	return (double)counts->of[IXSTAT_SYS_NS] * ratio((double)calls, (double)MAX(entries, calls));
}

/*
 * At most, the reader took its time from the job's CPUs. Then every thread that was ready to
 * run was held up by the reader's share of all the time on them.
 */
struct reader_effect reader_effect(const struct counts *job, uint64_t reader_ns)
{
	double cpu_ns = (double)job->of[IXSTAT_USR_NS] + (double)job->of[IXSTAT_SYS_NS];
	double lat_ns = (double)job->of[IXSTAT_LAT_NS];
	double ns = MAX((cpu_ns + lat_ns) * ratio((double)reader_ns, cpu_ns + (double)reader_ns),
			(double)reader_ns);

	return (struct reader_effect){ MIN(ns, lat_ns), ratio(MIN(ns, lat_ns), lat_ns) };
}

static enum subject subject_of(const struct suspect *suspect, const struct rule *rule)
{
	if (!suspect->figures)
		return SUBJECT_ACTOR;
	if (suspect->use)
		return rule->subject == SUBJECT_MOUNT ? SUBJECT_MOUNT : SUBJECT_CALLS;
	return suspect->mount ? SUBJECT_MOUNT : SUBJECT_CALLS;
}

static bool weigh(const struct inquiry *inquiry, const struct rule *rule,
		  const struct suspect *suspect, struct waste *waste)
{
	*waste = (struct waste){};
	if (subject_of(suspect, rule) != rule->subject)
		return false;
	if (!suspect->use && !(suspect->actor->counts->measured & BIT(rule->counter)))
		return false;
	return rule->weigh(inquiry, suspect, waste) && waste->count && waste->lost_ns > 0;
}

static struct waste weigh_all(const struct inquiry *inquiry, const struct rule *rule)
{
	const struct list *suspects = rule->subject == SUBJECT_ACTOR ? &inquiry->selves : &inquiry->suspects;
	struct waste sum = {}, waste;
	struct suspect *suspect;
	struct actor *actor;

	list_for_each(actor, &inquiry->actors)
		actor->lost_ns = 0;
	list_for_each(suspect, suspects) {
		if (!weigh(inquiry, rule, suspect, &waste))
			continue;
		sum.count += waste.count;
		sum.excused += waste.excused;
		sum.bytes += waste.bytes;
		sum.occasions += waste.occasions;
		sum.lost_ns += waste.lost_ns;
		sum.saving_ns += MIN(MAX(waste.saving_ns, 0), waste.lost_ns);
		suspect->actor->lost_ns += waste.lost_ns;
	}
	return sum;
}

static double busy_ns(const struct inquiry *inquiry, const struct rule *rule, double lost_ns)
{
	double busy = (double)inquiry->busy_ns;
	const struct actor *actor;

	list_for_each(actor, &inquiry->actors)
		if (!inquiry->busy_ns && actor->lost_ns > 0)
			busy += (double)counts_sum(actor->counts, BUSY_COUNTERS);
	if (inquiry->busy_ns && rule->subject == SUBJECT_ACTOR)
		busy -= inquiry->reader.waiting_ns;
	/* Sleep on a futex is busy time only once it is known to be for a lock. */
	return rule->counter == IXSTAT_LCK_NS ? busy + lost_ns : MAX(busy, lost_ns);
}

static bool passes(const struct inquiry *inquiry, const struct rule *rule, const struct waste *sum)
{
	double seconds = (double)inquiry->elapsed_ns / NS_PER_SECOND;
	const struct threshold *least = &inquiry->thresholds->of[rule - rules];

	return sum->count && (double)sum->count - sum->excused >= (double)least->count &&
	       (double)sum->count >= (double)least->rate * seconds &&
	       sum->lost_ns >= least->share * busy_ns(inquiry, rule, sum->lost_ns);
}

static void blame_actors(const struct inquiry *inquiry, const struct rule *rule,
			 struct finding *finding)
{
	struct actor *actor;
	double most_ns = 0;

	list_for_each(actor, &inquiry->actors) {
		if (actor->lost_ns <= 0)
			continue;
		actor->blamed |= BIT(rule - rules);
		finding->processes += actor->pid != 0;
		if (!actor->pid || actor->lost_ns <= most_ns)
			continue;
		most_ns = actor->lost_ns;
		finding->pid = actor->pid;
		finding->comm = intern(actor->comm);
	}
}

/* A job's rows for mounts count the same calls again. */
static void explain_on_mounts(const struct inquiry *inquiry, const struct finding *finding,
			      unsigned int kinds)
{
	struct suspect *suspect;

	list_for_each(suspect, &inquiry->suspects)
		if (!suspect->use && suspect->mount && suspect->mount == finding->mount)
			suspect->explained |= kinds;
}

/* NULL if the job's other mounts could hold all of the @blamed calls. */
static const char *busiest_mount(const struct inquiry *inquiry, enum ixstat_counter counter,
				 uint64_t blamed)
{
	uint64_t most = 0, all = 0;
	const char *mount = NULL;
	const struct row *row;

	list_for_each(row, &inquiry->mounts) {
		all += row->counts.of[counter];
		if (row->counts.of[counter] > most) {
			most = row->counts.of[counter];
			mount = row->label.mount;
		}
	}
	return all - most < blamed ? mount : NULL;
}

static void blame_files(const struct inquiry *inquiry, const struct rule *rule,
			struct finding *finding)
{
	const struct file *file, *last = NULL;
	const char *path = NULL, *mount = NULL;
	double file_ns = 0, most_ns = 0;
	struct suspect *suspect;
	unsigned int kinds = 0;
	struct waste waste;

	list_for_each(suspect, &inquiry->suspects) {
		if (!weigh(inquiry, rule, suspect, &waste))
			continue;
		suspect->explained |= waste.kinds;
		kinds |= waste.kinds;
		file = suspect->use ? suspect->use->file : NULL;
		if (file && file != last && !file_is_many(file))
			finding->files += MAX(file->copies, 1);
		file_ns = waste.lost_ns + (file && file == last ? file_ns : 0);
		last = file;
		if (file_ns > most_ns) {
			most_ns = file_ns;
			path = file && file->state != FILE_OTHER ? file->path : NULL;
			mount = suspect->mount;
		}
	}
	finding->path = path ? intern(path) : NULL;
	finding->mount = mount ? intern(mount) : busiest_mount(inquiry, rule->counter, finding->count);
	explain_on_mounts(inquiry, finding, kinds);
}

static struct finding *apply(const struct inquiry *inquiry, const struct rule *rule)
{
	struct waste sum = weigh_all(inquiry, rule);
	struct finding *finding;

	if (!passes(inquiry, rule, &sum))
		return NULL;
	finding = must(malloc(sizeof(*finding)));
	*finding = (struct finding){
		.rule = rule - rules,
		.code = rule->code,
		.job = inquiry->job,
		.traced = inquiry->traced && rule->subject != SUBJECT_ACTOR,
		.lost_ns = whole_ns(sum.lost_ns),
		.saving_ns = whole_ns(sum.saving_ns),
		.busy_ns = whole_ns(busy_ns(inquiry, rule, sum.lost_ns)),
		.count = sum.count,
		.bytes = sum.bytes,
	};
	finding->overlapping = inquiry->elapsed_ns && finding->busy_ns / 3 > inquiry->elapsed_ns / 2;
	if (rule->subject != SUBJECT_ACTOR)
		blame_files(inquiry, rule, finding);
	rule->explain(inquiry, &sum, finding);
	blame_actors(inquiry, rule, finding);
	return finding;
}

static void finding_free(struct finding *finding)
{
	free(finding->evidence);
	free(finding->advice);
	free(finding);
}

void inquiry_conclude(struct inquiry *inquiry, struct list *findings)
{
	for (int i = 0; i < NR_RULES; i++) {
		struct finding *finding = apply(inquiry, &rules[i]);

		/* One that is off still accounts for its calls, or they would return as another. */
		if (finding && inquiry->thresholds->off & BIT(i))
			finding_free(finding);
		else if (finding)
			list_add(findings, finding);
	}
	list_free(&inquiry->actors);
	list_free(&inquiry->suspects);
	free(inquiry->selves.items);
	free(inquiry->mounts.items);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->lost_ns, a->lost_ns) ?: strcmp(a->code, b->code) ?:
	       strcmp(a->job ?: "", b->job ?: "");
}

void findings_sort(struct list *findings)
{
	list_sort(findings, compare_findings);
}

void findings_free(struct list *findings)
{
	while (findings->length)
		finding_free(findings->items[--findings->length]);
	list_free(findings);
}
