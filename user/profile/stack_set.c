// SPDX-License-Identifier: GPL-2.0-only
#include "profile/stack_set.h"

#define SAMPLE_KEY(id, name)	#name,

const char *sample_key(enum ixstat_sample_kind kind)
{
	static const char *const keys[] = { IXSTAT_SAMPLE_KINDS(SAMPLE_KEY) };

	return keys[kind];
}

static void add_under(struct stack_set *set, struct stack_key key, const struct stack_share *more)
{
	struct stack_share *share = map_at(&set->shares, key);

	if (!share->stack)
		*share = (struct stack_share){ more->stack, more->kind, .order = map_count(&set->shares) };
	share->weight += more->weight;
	share->samples += more->samples;
	set->weight += more->weight;
	set->samples += more->samples;
}

void stack_set_add(struct stack_set *set, const struct stack_share *more)
{
	add_under(set, (struct stack_key){ .of = { more->stack }, more->kind }, more);
}

void stack_set_merge(struct stack_set *set, const struct stack_set *more)
{
	const struct stack_share *share;

	map_for_each(share, &more->shares)
		stack_set_add(set, share);
}

static int compare_shares(const void *left, const void *right)
{
	const struct stack_share *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->weight, a->weight) ?: compare_numbers(a->order, b->order);
}

/* A map keeps the order of addition, and a group takes the stack of its first member. */
static struct stack_set add_heaviest_first(const struct stack_set *set, unsigned int kinds,
					   stack_grouping_t *key_of)
{
	struct stack_set groups = {};
	struct stack_share *share;
	struct list sorted = {};

	map_for_each(share, &set->shares)
		if (kinds & BIT(share->kind))
			list_add(&sorted, share);
	list_sort(&sorted, compare_shares);
	list_for_each(share, &sorted)
		add_under(&groups, key_of(share), share);
	free(sorted.items);
	return groups;
}

/* The first pass makes the groups, and the second sorts them. */
struct stack_set stack_set_group(const struct stack_set *set, unsigned int kinds, stack_grouping_t *key_of)
{
	struct stack_set groups = add_heaviest_first(set, kinds, key_of);
	struct stack_set sorted = add_heaviest_first(&groups, kinds, key_of);

	stack_set_free(&groups);
	return sorted;
}

struct stack_set stack_set_regroup(struct stack_set set, stack_grouping_t *key_of)
{
	struct stack_set groups = stack_set_group(&set, SAMPLED_ANY, key_of);

	stack_set_free(&set);
	return groups;
}

void stack_set_free(struct stack_set *set)
{
	map_free(&set->shares);
	*set = (struct stack_set){};
}
