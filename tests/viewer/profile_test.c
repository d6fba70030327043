// SPDX-License-Identifier: GPL-2.0-only
/* A profile's figures, processes, dependencies and caps. */
#include <errno.h>
#include <fcntl.h>

#include "harness.h"
#include "intern.h"
#include "scene.h"
#include "story.h"

static const struct transfers *reads_of(const char *path)
{
	return figures_moved(&story_file(path, FILE_PRESENT)->uses->figures, CALL_READ);
}

static struct process *process_at(const struct profile *profile, size_t index)
{
	return profile->processes.items[index];
}

TEST(sizes_and_order_are_counted)
{
	static const int64_t reads[][2] = {
		{ 500, 4096 }, { 4596, 4095 }, { 8700, 1 }, { 100000, 10 }, { 500, 10 }, { 510, 0 },
	};
	const struct transfers *moved;

	story_start(PROFILE_MAX_USES);
	for (size_t i = 0; i < ARRAY_SIZE(reads); i++)
		TELL(PREAD, .name = file_name("/f", 1), .argument = reads[i][0], .result = reads[i][1]);
	TELL(READ, .name = file_name("/f", 1), .result = -EIO);
	EXPECT_EQ(1, story_finish()->figures.of[CALL_FAILURE].calls);
	moved = reads_of("/f");
	EXPECT_EQ(8212, moved->bytes);
	EXPECT_EQ(4, moved->small);
	EXPECT_EQ(2, moved->leaps);
	EXPECT_EQ(1, moved->again);
	EXPECT_EQ(500, moved->low);
	EXPECT_EQ(100010, moved->high);
	EXPECT_EQ(1, bins_get(&moved->sizes, 0));
	EXPECT_EQ(2, bins_get(&moved->sizes, 4));
	EXPECT_EQ(1, bins_get(&moved->sizes, 12));
	EXPECT_EQ(1, bins_get(&moved->sizes, 13));
}

TEST(threads_that_each_read_their_part_in_order_jump_once)
{
	struct trace_thread *threads[2];

	story_start(PROFILE_MAX_USES);
	threads[0] = story_first();
	threads[1] = story_thread(threads[0], 100, 101, "worker");
	for (int i = 0; i < 100; i++)
		TELL(PREAD, .thread = threads[i % 2], .name = file_name("/f", 1),
		     .argument = i % 2 * 1000000 + i / 2 * 10, .result = 10);
	story_finish();
	EXPECT_EQ(1, reads_of("/f")->leaps);
}

TEST(other_files_in_between_make_no_call_random)
{
	story_start(PROFILE_MAX_USES);
	TELL(PREAD, .name = file_name("/f", 1), .result = 10);
	TELL(PWRITE, .name = file_name("/f", 1), .argument = 50000, .result = 10);
	for (int i = 2; i < 100; i++)
		TELL(PREAD, .name = file_name(intern_printf("/%d", i), i), .result = 10);
	TELL(PREAD, .name = file_name("/f", 1), .argument = 50010, .result = 10);
	story_finish();
	EXPECT_EQ(0, reads_of("/f")->leaps);
}

TEST(one_place_written_again_and_again_is_not_random)
{
	story_start(PROFILE_MAX_USES);
	for (int64_t size = 8; size <= 1 << 20; size *= 8) {
		struct trace_name *file = file_name(intern_printf("/%ld", size), size);

		for (int count = 1; count < 4; count++)
			TELL(PWRITE, .name = file, .argument = 1 << 30, .result = size, .count = count);
	}
	EXPECT_EQ(0, figures_moved(&story_finish()->figures, CALL_WRITE)->leaps);
}

TEST(to_learn_that_a_path_is_no_link_is_no_failure)
{
	const struct figures *figures;

	story_start(PROFILE_MAX_USES);
	TELL(LOOKUP, .name = path_name("/usr"), .result = -EINVAL, .count = 3);
	TELL(LOOKUP, .name = path_name("/root/a"), .result = -EACCES);
	figures = &story_finish()->figures;
	EXPECT_EQ(3, figures->of[CALL_LOOKUP].calls);
	EXPECT_EQ(1, figures->of[CALL_FAILURE].calls);
}

TEST(folded_calls_count_as_they_would_one_by_one)
{
	for (int round = 0; round < 300; round++) {
		const struct transfers *folded, *single;

		story_start(PROFILE_MAX_USES);
		for (int run = 0; run < 6; run++) {
			uint64_t count = 1 + any_number() % 20, start = 1000000 + any_number() % 50000;
			int64_t size = (int64_t)(any_number() % 9000);
			int64_t step = any_number() % 3 ? (int64_t)(any_number() % 9000) : size;

			step *= any_number() % 3 ? 1 : -1;
			TELL(READ, .name = file_name("/folded", 1), .argument = start, .result = size,
			     .step = step, .count = count);
			for (uint64_t i = 0; i < count; i++)
				TELL(READ, .name = file_name("/single", 2), .argument = start + i * step,
				     .result = size);
		}
		story_finish();
		folded = reads_of("/folded");
		single = reads_of("/single");
		ASSERT_EQ(0, memcmp(folded, single, offsetof(struct transfers, sizes)));
		for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++)
			ASSERT_EQ(bins_get(&single->sizes, bin), bins_get(&folded->sizes, bin));
	}
}

TEST(a_fold_keeps_its_longest_time)
{
	const struct figures *figures;

	story_start(PROFILE_MAX_USES);
	TELL(WRITE, .name = file_name("/f", 1), .result = 1, .step = 1, .count = 1000000000001,
	     .took_ns = 100000000000000 + 5000000, .longest_ns = 5000000);
	figures = &story_finish()->figures;
	EXPECT_EQ(1000000000000, bins_get(&figures->times, bin_of(100)));
	EXPECT_EQ(128, figures_quantile_ns(figures, 0.99));
	EXPECT_EQ(5000000, figures_quantile_ns(figures, 1));
}

TEST(a_process_is_its_threads_and_a_pid_may_be_used_again)
{
	struct trace_thread *child, *worker;
	struct profile *profile = story_start(PROFILE_MAX_USES);

	TELL(VARIABLE, .name = text_name("PATH=/bin", 9));
	child = story_thread(story_first(), 200, 200, "sh");
	worker = story_thread(child, 200, 201, "worker");
	strcpy(child->comm, "solver");
	child->counts.of[IXSTAT_CSW] = 3;
	worker->counts.of[IXSTAT_CSW] = 4;
	story_end(child, IXSTAT_ENDED_EXIT, 0);
	story_end(worker, IXSTAT_ENDED_EXIT, 7 << 8);
	story_thread(story_first(), 200, 200, "sh");
	TELL(EXEC, .name = path_name("/bin/env"), .other = file_name("/bin/env", 1));
	TELL(ARGUMENTS, .name = text_name("env\0\0-i", 7));
	TELL(VARIABLE, .name = text_name("MANPATH=/man", 12));
	story_finish();

	ASSERT_EQ(3, profile->processes.length);
	EXPECT_EQ(2, process_at(profile, 0)->children.length);
	EXPECT_STREQ("solver", process_at(profile, 1)->comm);
	EXPECT_EQ(7, process_at(profile, 1)->counts.of[IXSTAT_CSW]);
	EXPECT_EQ(7 << 8, process_at(profile, 1)->status);
	EXPECT_EQ(2, process_at(profile, 1)->most_threads);
	EXPECT_STREQ("/bin", process_variable(process_at(profile, 1), "PATH"));
	EXPECT_EQ(NULL, process_variable(process_at(profile, 2), "PATH"));
	ASSERT_EQ(8, process_at(profile, 2)->arguments->size);
	EXPECT_EQ(0, memcmp("env\0\0-i", process_at(profile, 2)->arguments->bytes, 8));
}

TEST(a_hidden_process_may_come_back)
{
	struct profile *profile = story_start(PROFILE_MAX_USES);

	story_end(story_thread(story_first(), 200, 200, "sh"), IXSTAT_ENDED_HIDDEN, 0);
	story_end(story_thread(story_first(), 300, 300, "sh"), IXSTAT_ENDED_HIDDEN, 0);
	story_thread(story_first(), 300, 300, "dropped");
	story_finish();
	EXPECT_EQ(3, profile->processes.length);
	EXPECT_EQ(1, profile_ended_by(profile, IXSTAT_ENDED_HIDDEN));
}

TEST(a_child_may_be_found_before_its_parent)
{
	struct profile *profile = story_start(PROFILE_MAX_USES);

	story_thread(NULL, 99, 99, "parent");
	story_finish();
	EXPECT_EQ(process_at(profile, 1), process_at(profile, 0)->parent);
	EXPECT_EQ(NULL, process_at(profile, 1)->parent);
}

TEST(dependencies_are_what_was_read_or_run_and_not_made)
{
	struct profile *profile = story_start(PROFILE_MAX_USES);
	const struct file *file;
	const char *text = "";
	struct list needed;

	TELL(EXEC, .name = path_name("/script"), .other = file_name("/bin/sh", 1));
	TELL(MMAP, .name = story_open("/libc.so.6", 2, 0), .result = 4096);
	TELL(MMAP, .name = story_open("/ld.so.cache", 3, 0), .result = 4096);
	TELL(READ, .name = story_open("/edited", 4, O_RDWR), .result = 1);
	story_open("/edited", 4, O_WRONLY | O_TRUNC);
	TELL(READ, .name = story_open("/emptied", 5, O_RDWR | O_TRUNC));
	TELL(READ, .name = story_open("/made", 6, IXSTAT_OPEN_CREATED));
	TELL(EXEC, .name = path_name("/made"), .other = file_name("/made", 6));
	TELL(WRITE, .name = story_open("/log", 7, O_WRONLY), .result = 1);
	TELL(STAT, .name = path_name("/looked-at"));
	story_finish();

	needed = profile_dependencies(profile);
	list_for_each(file, &needed)
		text = intern_printf("%s%s:%d ", text, file->path, file->role);
	free(needed.items);
	EXPECT_STREQ("/bin/sh:3 /script:3 /libc.so.6:2 /edited:1 /ld.so.cache:1 ", text);
}

TEST(past_the_cap_calls_go_to_other_and_known_files_stay_exact)
{
	struct profile *profile = story_start(16);

	for (int i = 1; i <= 1000; i++) {
		TELL(WRITE, .name = file_name("/log", 5000), .result = 1);
		TELL(WRITE, .name = file_name(intern_printf("/f%d", i), i), .result = 1);
		story_thread(story_first(), 100 + i, 100 + i, "child");
	}
	story_finish();
	EXPECT_EQ(2000, profile->figures.of[CALL_WRITE].calls);
	EXPECT_EQ(1000, story_file("/log", FILE_PRESENT)->calls);
	EXPECT_EQ(988, story_file(OTHER, FILE_OTHER)->calls);
	EXPECT_EQ(14, profile->files.length);
	ASSERT_EQ(4, profile->processes.length);
	EXPECT_STREQ(OTHER, process_at(profile, 3)->comm);
	EXPECT_EQ(2 * 997, profile->overflowed_calls);
}
