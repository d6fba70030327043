// SPDX-License-Identifier: GPL-2.0-only
/* A profile's samples: their memory, and how they fold when it runs out. */
#include "fake/trace.h"
#include "harness.h"
#include "lib/intern.h"
#include "profile/sites.h"

size_t __sanitizer_get_current_allocated_bytes(void);	/* NOLINT: the sanitizer's own name */

enum { STACKS = 2000, NAMES = 2000, THREADS = 100, MAX_BYTES = 4 << 20 };

static const struct stack *stacks[STACKS];
static struct trace_name *names[NAMES];
static struct trace_thread *threads[THREADS];

static struct profile *start(void)
{
	struct profile *profile = fake_trace_start_within(PROFILE_MAX_USES, MAX_BYTES);

	for (int i = 0; i < STACKS; i++)
		stacks[i] = fake_stack(intern_printf("f%d a.c:%d < main a.c:1", i / 3, i));
	for (int i = 0; i < NAMES; i++)
		names[i] = file_name(intern_printf("/out/%d", i), i + 1);
	for (int i = 0; i < THREADS; i++)
		threads[i] = fake_thread(first_thread(), 200 + i / 4 * 4, 200 + i, "app");
	return profile;
}

TEST(any_number_of_samples_keeps_to_its_bytes_and_loses_no_time)
{
	for (int count = 5000; count <= 50000; count *= 10) {
		struct profile *profile = start();
		size_t before = __sanitizer_get_current_allocated_bytes();
		uint64_t weights[IXSTAT_NR_SAMPLE_KINDS] = {};
		const struct sample_sum *sum;
		struct stack_set spots;

		for (int i = 0; i < count; i++) {
			struct trace_sample sample = {
				.thread = threads[any_number() % THREADS],
				.kind = any_number() % IXSTAT_NR_SAMPLE_KINDS,
				.weight = 1 + any_number() % NS_PER_SECOND,
				.stack = stacks[any_number() % STACKS],
				.in_call = true,
				.name = names[any_number() % NAMES],
			};

			fake_sample(sample);
			weights[sample.kind] += sample.weight;
		}
		fake_trace_finish();
		spots = stack_set_by_spot(&profile->samples.time, SAMPLED_TIME);
		EXPECT_GE(MAX_BYTES / 8, __sanitizer_get_current_allocated_bytes() - before);
		EXPECT_EQ(profile->samples.time.weight, spots.weight);
		EXPECT_LT(0, profile->samples.folded);
		map_for_each(sum, &profile->samples.sums)
			weights[sum->share.kind] -= sum->share.weight;
		for (int kind = 0; kind < IXSTAT_NR_SAMPLE_KINDS; kind++)
			EXPECT_EQ(0, weights[kind]);
		stack_set_free(&spots);
	}
}

TEST(threads_and_files_are_given_up_before_stacks)
{
	struct profile *profile = start();
	const struct stack_share *share;

	for (int i = 0; i < 10 * NAMES; i++)
		fake_sample((struct trace_sample){ threads[i / 10 % THREADS], .stack = stacks[i % 10],
						   .in_call = true, .name = names[i / 10] });
	fake_trace_finish();
	EXPECT_LT(0, profile->samples.folded);
	EXPECT_EQ(10, map_count(&profile->samples.time.shares));
	map_for_each(share, &profile->samples.time.shares)
		EXPECT_EQ(NAMES, share->samples);
}
