// SPDX-License-Identifier: GPL-2.0-only
/* Which ranks are outliers or stragglers, and which one stands for each group. */
#include "analysis/ranks/ranks.h"
#include "lib/text.h"
#include "profile/words.h"

/* Among fewer ranks, nothing can be called usual. */
#define MIN_PEERS		4
#define RANKS_PER_OUTLIER	100

/* A straggler is past its group's median by more than each of these. */
#define SHARE_OF_MEDIAN		0.5
#define DEVIATIONS		9	/* median absolute ones: about six standard ones */
#define SHARE_OF_ELAPSED	0.05
#define LEAST_NS		(NS_PER_SECOND / 100)

static const char *const metric_words[NR_METRICS] = {
	"reads", "writes", "other calls", "bytes read", "bytes written",
};

static const char *const time_phrases[NR_RANK_TIMES] = { "in file calls", "on a CPU", "from start to end" };

static bool is_rare(const struct ranks *ranks, const struct rank_group *group)
{
	return !group || group->members.length <= max_u64(ranks->all.length / RANKS_PER_OUTLIER, 1);
}

static void mark_outlier(struct ranks *ranks, struct rank *rank)
{
	const struct rank_group *own = rank->group, *usual = ranks->groups.items[0];
	struct contrast where;
	double amount, usual_amount;

	rank->oddness = RANK_OUTLIER;
	list_add(&ranks->odd, rank);
	if (!own) {
		say(&rank->why, "is like none of %d groups", MAX_RANK_GROUPS);
		return;
	}
	where = signatures_contrast(&own->mean, &usual->mean);
	amount = own->mean.of[where.metric][where.bucket];
	usual_amount = usual->mean.of[where.metric][where.bucket];
	say(&rank->why, "%s %s on %s, where the largest group has %s",
	    count_words(whole_ns(amount + 0.5)).text, metric_words[where.metric],
	    (amount > usual_amount ? own : usual)->shapes[where.bucket] ?: "various files",
	    count_words(whole_ns(usual_amount + 0.5)).text);
}

static void find_outliers(struct ranks *ranks)
{
	struct rank *rank;
	size_t rare = 0;

	list_for_each(rank, &ranks->all)
		rare += is_rare(ranks, rank->group);
	ranks->irregular = rare > ranks->all.length / MIN_PEERS && ranks->all.length >= MIN_PEERS;
	if (rare > ranks->all.length / MIN_PEERS)
		return;
	list_for_each(rank, &ranks->all)
		if (is_rare(ranks, rank->group))
			mark_outlier(ranks, rank);
}

static int compare_times(const void *a, const void *b)
{
	return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t median_distance(const struct rank_group *group, enum rank_time time, uint64_t from_ns)
{
	uint64_t *distances = must(calloc(group->members.length, sizeof(*distances))), median;
	const struct rank *rank;
	size_t count = 0;

	list_for_each(rank, &group->members)
		distances[count++] = max_u64(rank->ns[time], from_ns) - min_u64(rank->ns[time], from_ns);
	qsort(distances, count, sizeof(*distances), compare_times);
	median = distances[(count - 1) / 2];
	free(distances);
	return median;
}

static void find_stragglers(struct ranks *ranks, const struct rank_group *group, enum rank_time time)
{
	uint64_t median_ns = group->median_ns[time], margin_ns = LEAST_NS;
	struct rank *rank;

	margin_ns = max_u64(margin_ns, whole_ns(SHARE_OF_MEDIAN * (double)median_ns));
	margin_ns = max_u64(margin_ns,
			    whole_ns(DEVIATIONS * (double)median_distance(group, time, median_ns)));
	margin_ns = max_u64(margin_ns,
			    whole_ns(SHARE_OF_ELAPSED * (double)group->median_ns[RANK_ELAPSED_NS]));
	list_for_each(rank, &group->members) {
		if (rank->oddness || less(rank->ns[time], median_ns) <= margin_ns)
			continue;
		rank->oddness = RANK_STRAGGLER;
		say(&rank->why, "%s %s, where its group takes %s", time_words(rank->ns[time]).text,
		    time_phrases[time], time_words(median_ns).text);
		list_add(&ranks->odd, rank);
	}
}

/* The first of those that were traced most, and not a straggler. */
static void choose_lead(struct rank_group *group)
{
	struct rank *rank;

	group->lead = group->members.items[0];
	list_for_each(rank, &group->members)
		if ((compare_numbers(rank->oddness, group->lead->oddness) ?:
		     compare_numbers(rank->inferred, group->lead->inferred)) < 0)
			group->lead = rank;
}

void ranks_find_odd(struct ranks *ranks)
{
	struct rank_group *group;

	find_outliers(ranks);
	list_for_each(group, &ranks->groups) {
		for (enum rank_time time = 0; time < NR_RANK_TIMES; time++)
			group->median_ns[time] = median_distance(group, time, 0);
		for (enum rank_time time = 0; time < NR_RANK_TIMES &&
		     group->members.length >= MIN_PEERS; time++)
			find_stragglers(ranks, group, time);
		choose_lead(group);
	}
}
