// SPDX-License-Identifier: GPL-2.0-only
/* Which calls a profile takes to be on one file, and what it calls that file. */
#include <errno.h>
#include <fcntl.h>

#include "fake/trace.h"
#include "harness.h"
#include "lib/index.h"
#include "lib/intern.h"
#include "profile/words.h"

#define CREATED	IXSTAT_OPEN_CREATED

static int compare_paths(const void *left, const void *right)
{
	const struct file *a = *(struct file *const *)left, *b = *(struct file *const *)right;

	return strcmp(a->path, b->path) ?: (int)a->state - (int)b->state ?:
	       compare_numbers(a->calls, b->calls);
}

/* Each file, its state unless it is present, and its calls. */
static const char *files(void)
{
	struct profile *profile = fake_trace_finish();
	const struct file *file;
	const char *text = "";

	list_sort(&profile->files, compare_paths);
	list_for_each(file, &profile->files)
		text = intern_printf("%s%s%s%s%s=%ju", text, *text ? " " : "", file->path,
				     file->state ? ":" : "", file->state ? state_words[file->state] : "",
				     (uintmax_t)file->calls);
	return text;
}

FIXTURE(naming) {
};

FIXTURE_SETUP(naming)
{
	fake_trace_start(PROFILE_MAX_USES);
}

FIXTURE_TEARDOWN(naming)
{
}

TEST_F(naming, a_path_is_one_however_it_is_typed)
{
	CALL(STAT, .name = path_name("/a/./b//f"));
	fake_open("/a/b/f", 1, 0);
	CALL(STAT, .name = path_name("//a/b/../b/f"));
	CALL(STAT, .name = path_name("/a/b/."));
	CALL(STAT, .name = path_name("/../"));
	EXPECT_STREQ("/=1 /a/b=1 /a/b/f=3", files());
}

TEST_F(naming, dots_after_what_may_be_a_link_are_kept)
{
	fake_open("/f", 1, 0);
	CALL(STAT, .name = path_name("/link/../f"));
	EXPECT_STREQ("/f=1 /link/../f=1", files());
}

TEST_F(naming, a_link_that_was_opened_is_its_file)
{
	CALL(STAT, .name = path_name("/link"));
	CALL(OPEN, .name = path_name("/link"), .other = file_name("/data/f", 1));
	CALL(STAT, .name = path_name("/link"));
	EXPECT_STREQ("/data/f=3", files());
}

TEST_F(naming, deleting_a_link_leaves_its_file)
{
	CALL(OPEN, .name = path_name("/work/f"), .other = file_name("/data/f", 1));
	CALL(UNLINK, .name = path_name("/work/f"));
	fake_open("/work/f", 2, CREATED);
	CALL(STAT, .name = path_name("/work/f"));
	EXPECT_STREQ("/data/f=1 /work/f=2 /work/f:deleted=1", files());
}

TEST_F(naming, a_link_may_be_pointed_elsewhere)
{
	CALL(OPEN, .name = path_name("/link"), .other = file_name("/one", 1));
	CALL(OPEN, .name = path_name("/link"), .other = file_name("/two", 2));
	CALL(STAT, .name = path_name("/link"));
	EXPECT_STREQ("/one=1 /two=2", files());
}

TEST_F(naming, a_rename_works_through_a_linked_directory)
{
	CALL(OPEN, .name = path_name("/home/new"), .other = file_name("/nfs/home/new", 1),
	     .argument = CREATED);
	CALL(RENAME, .name = path_name("/home/new"), .other = path_name("/home/done"));
	EXPECT_STREQ("/nfs/home/done=2", files());
}

TEST_F(naming, a_closed_file_follows_its_directory_and_a_miss_does_not)
{
	fake_open("/old/sub/f", 1, CREATED);
	CALL(STAT, .name = path_name("/old/absent"), .result = -ENOENT);
	CALL(RENAME, .name = path_name("/old"), .other = path_name("/new"));
	CALL(STAT, .name = path_name("/new/sub/f"));
	EXPECT_STREQ("/new=1 /new/sub/f=2 /old/absent:missing=1", files());
}

TEST_F(naming, an_open_file_follows_an_untraced_rename_and_delete)
{
	CALL(WRITE, .name = file_name("/a", 1), .result = 1);
	CALL(WRITE, .name = file_name("/b", 1), .result = 1);
	CALL(WRITE, .name = deleted_name("/b", 1), .result = 1);
	EXPECT_STREQ("/b:deleted=3", files());
}

TEST_F(naming, an_open_file_may_be_renamed_and_deleted_between_calls)
{
	CALL(WRITE, .name = file_name("/a", 1), .result = 1);
	CALL(WRITE, .name = deleted_name("/b", 1), .result = 1);
	EXPECT_STREQ("/b:deleted=2", files());
}

TEST_F(naming, a_call_may_overtake_a_rename_or_an_unlink)
{
	fake_open("/a", 1, 0);
	CALL(WRITE, .name = file_name("/b", 1), .result = 1);
	CALL(RENAME, .name = path_name("/a"), .other = path_name("/b"));
	fake_open("/c", 1, 0);
	CALL(RENAME, .name = path_name("/b"), .other = path_name("/c"));
	CALL(WRITE, .name = deleted_name("/c", 1), .result = 1);
	CALL(UNLINK, .name = path_name("/c"));
	ASSERT_STREQ("/c:deleted=7", files());
	EXPECT_EQ(1, file_in_profile("/c", FILE_DELETED)->copies);
}

TEST_F(naming, nfs_does_not_rename_what_was_deleted)
{
	fake_open("/ours", 1, 0);
	fake_open("/theirs", 2, 0);
	CALL(UNLINK, .name = path_name("/ours"));
	CALL(CLOSE, .name = deleted_name("/.nfs0001", 1));
	CALL(CLOSE, .name = deleted_name("/.nfs0002", 2));
	EXPECT_STREQ("/ours:deleted=3 /theirs:deleted=2", files());
}

TEST_F(naming, a_rotated_log_is_two_files)
{
	CALL(WRITE, .name = fake_open("/log", 1, 0), .result = 1);
	CALL(RENAME, .name = path_name("/log"), .other = path_name("/log.1"));
	fake_open("/log", 2, CREATED);
	EXPECT_STREQ("/log=1 /log.1=3", files());
}

TEST_F(naming, an_exchange_swaps_names)
{
	fake_open("/a", 1, 0);
	fake_open("/b", 2, 0);
	CALL(RENAME, .name = path_name("/a"), .other = path_name("/b"), .argument = RENAME_EXCHANGE);
	EXPECT_STREQ("/a=1 /b=2", files());
}

TEST_F(naming, link_and_unlink_is_a_rename)
{
	fake_open("/tmp_obj", 1, CREATED);
	CALL(LINK, .name = path_name("/tmp_obj"), .other = path_name("/object"));
	CALL(UNLINK, .name = path_name("/tmp_obj"));
	CALL(CLOSE, .name = deleted_name("/tmp_obj", 1));
	EXPECT_STREQ("/object=4", files());
}

TEST_F(naming, an_inode_used_again_is_another_file)
{
	fake_open("/a", 1, 0);
	fake_open("/b", 1, 0);
	CALL(UNLINK, .name = path_name("/b"));
	fake_open("/b", 1, CREATED);
	EXPECT_STREQ("/a=1 /b=1 /b:deleted=2", files());
}

TEST_F(naming, misses_stay_with_the_path)
{
	CALL(STAT, .name = path_name("/f"), .result = -ENOENT);
	fake_open("/f", 1, CREATED);
	CALL(OPEN, .name = path_name("/./g"), .result = -ENOENT);
	fake_open("/g", 2, CREATED);
	CALL(RENAME, .name = path_name("/g"), .other = path_name("/h"));
	CALL(SYNC);
	EXPECT_STREQ("(no name):other=1 /f=2 /g:missing=1 /h=2", files());
}

TEST(a_lock_file_takes_one_row_however_often_it_comes_and_goes)
{
	fake_trace_start(4);
	for (int i = 1; i <= 1000; i++) {
		fake_open("/lock", i, CREATED);
		CALL(UNLINK, .name = path_name("/lock"));
		CALL(CLOSE, .name = deleted_name("/lock", i));
	}
	ASSERT_STREQ("/lock:deleted=3000", files());
	EXPECT_EQ(1000, file_in_profile("/lock", FILE_DELETED)->copies);
}

TEST(paths_are_cleaned_but_for_their_parents)
{
	static const char *const paths[][2] = {
		{ "/", "/" }, { "//./", "/" }, { "/a/.", "/a" }, { "/a//b/", "/a/b" }, { "", "" },
		{ "/.a/./..b/../c.", "/.a/..b/../c." }, { "./a", "./a" }, { "/a/././b", "/a/b" },
	};
	char path[32];

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		EXPECT_STREQ(paths[i][1], path_clean(strcpy(path, paths[i][0])));
}

/* A small file system, which knows the truth by keeping it in the files themselves. */
enum { DIRECTORIES = 3, NAMES = 4, HANDLES = 4, INODES = DIRECTORIES * NAMES + HANDLES + 1 };

static struct disk {
	struct inode { int directory, name; bool linked; uint64_t bytes; } inodes[INODES];
	int entries[DIRECTORIES][NAMES], handles[HANDLES];	/* inodes; 0 is none */
	uint64_t deleted_bytes[DIRECTORIES][NAMES];
} disk;

static const char *path_of(int directory, int name)
{
	return intern_printf("/d%d/f%d", directory, name);
}

static bool is_in_use(int inode)
{
	for (int handle = 0; handle < HANDLES; handle++)
		if (disk.handles[handle] == inode)
			return true;
	return disk.inodes[inode].linked;
}

static void disk_open(int handle, int directory, int name)
{
	int *entry = &disk.entries[directory][name], inode = 1;
	bool created = !*entry;

	if (created) {
		while (is_in_use(inode))
			inode++;
		disk.inodes[inode] = (struct inode){ directory, name, true, 0 };
		*entry = inode;
	}
	disk.handles[handle] = *entry;
	fake_open(path_of(directory, name), *entry, created ? CREATED : 0);
}

static void disk_write(int number, int64_t bytes)
{
	struct inode *inode = &disk.inodes[number];
	const char *path = path_of(inode->directory, inode->name);

	*(inode->linked ? &inode->bytes : &disk.deleted_bytes[inode->directory][inode->name]) += bytes;
	CALL(WRITE, .name = (inode->linked ? file_name : deleted_name)(path, number), .result = bytes);
}

static void disk_drop(int directory, int name)
{
	struct inode *inode = &disk.inodes[disk.entries[directory][name]];

	disk.deleted_bytes[directory][name] += inode->bytes;
	inode->linked = false;
	disk.entries[directory][name] = 0;
}

static void disk_move(int directory, int name, int to_directory, int to_name)
{
	int inode = disk.entries[directory][name];

	disk.entries[directory][name] = 0;
	disk_drop(to_directory, to_name);
	disk.entries[to_directory][to_name] = inode;
	disk.inodes[inode].directory = to_directory;
	disk.inodes[inode].name = to_name;
}

static void disk_move_directory(int from, int to)
{
	for (int name = 0; name < NAMES; name++)
		if (disk.entries[to][name])
			return;
	for (int name = 0; name < NAMES; name++)
		disk_move(from, name, to, name);
	CALL(RENAME, .name = path_name(intern_printf("/d%d", from)),
	     .other = path_name(intern_printf("/d%d", to)));
}

static int pick(int choices)
{
	static unsigned short state[3] = { 4, 5, 6 };

	return (int)(nrand48(state) % choices);
}

static void disk_step(void)
{
	int handle = pick(HANDLES), directory = pick(DIRECTORIES), name = pick(NAMES), choice = pick(8);
	int to_directory = pick(DIRECTORIES), to_name = pick(NAMES);
	struct trace_name *path = path_name(path_of(directory, name));

	if (choice == 0) {
		disk_open(handle, directory, name);
	} else if (choice <= 3 && disk.handles[handle]) {
		disk_write(disk.handles[handle], 1 + pick(1000));
	} else if (choice == 4 && directory != to_directory) {
		disk_move_directory(directory, to_directory);
	} else if (!disk.entries[directory][name]) {
		CALL(STAT, .name = path, .result = -ENOENT);
	} else if (choice == 5) {
		disk_drop(directory, name);
		CALL(UNLINK, .name = path);
	} else if (choice == 6) {
		disk_move(directory, name, to_directory, to_name);
		CALL(RENAME, .name = path, .other = path_name(path_of(to_directory, to_name)));
	} else {
		CALL(STAT, .name = path);
	}
}

static uint64_t written_to(const char *path, enum file_state state)
{
	const struct file *file = file_in_profile(path, state);

	return file ? figures_moved(&file->uses->figures, CALL_WRITE)->bytes : 0;
}

TEST(bytes_end_under_the_names_that_a_file_system_gives_them)
{
	for (int round = 0; round < 200; round++) {
		fake_trace_start(PROFILE_MAX_USES);
		disk = (struct disk){};
		for (int step = 0; step < 300; step++)
			disk_step();
		fake_trace_finish();
		for (int i = 0; i < DIRECTORIES * NAMES; i++) {
			int directory = i / NAMES, name = i % NAMES;

			ASSERT_EQ(disk.inodes[disk.entries[directory][name]].bytes,
				  written_to(path_of(directory, name), FILE_PRESENT));
			ASSERT_EQ(disk.deleted_bytes[directory][name],
				  written_to(path_of(directory, name), FILE_DELETED));
		}
	}
}

static struct trace_name *any_name(void)
{
	static const char *const steps[] = { "/a", "/b", "/..", "/.", "/", "a", "" };
	const char *text = intern_printf("%s%s%s", steps[pick(7)], steps[pick(7)], steps[pick(7)]);

	switch (pick(8)) {
	case 0:
		return NULL;
	case 1:
		return text_name(text, strlen(text));
	case 2:
		return deleted_name(text, pick(4));
	case 3:
	case 4:
		return file_name(text, pick(4));
	default:
		return path_name(text);
	}
}

/* A recording may say anything. */
TEST(nonsense_loses_no_call)
{
	for (int round = 0; round < 300; round++) {
		uint64_t calls = 0;

		fake_trace_start(round % 2 ? PROFILE_MAX_USES : 1 + pick(20));
		for (int step = 0; step < 400; step++) {
			struct trace_call call = {
				.op = pick(IXSTAT_NR_OPS), .name = any_name(), .other = any_name(),
				.argument = any_number(), .step = (int64_t)any_number(),
				.result = pick(8) ? (int64_t)any_number() : -ENOENT,
				.count = pick(2) ? 1 : any_number() ?: 1, .longest_ns = any_number(),
				.slept_ns = pick(2) ? 0 : any_number(), .earlier_ns = pick(9) ? 0 : any_number(),
				.lock_start = pick(9), .lock_length = any_number() % (pick(2) ? 9 : UINT64_MAX),
				.unfinished = !pick(20),
			};

			if (!pick(40))
				fake_thread(first_thread(), 100 + pick(3), 100 + pick(3), "any");
			call.result = call.unfinished ? -EINPROGRESS : call.result;
			calls += kind_of_op[call.op] < CALL_FAULT && !call.unfinished ? call.count : 0;
			fake_call(call);
		}
		ASSERT_EQ(calls, figures_total(&fake_trace_finish()->figures).calls);
	}
}

static struct index_key number_key(const void *item)
{
	return (struct index_key){ NULL, { *(const uint64_t *)item } };
}

/* Each key has two items, which replace one another. */
TEST(the_index_agrees_with_an_array)
{
	enum { KEYS = 300 };
	struct index index = { .key_of = number_key };
	uint64_t items[2 * KEYS], *expected[KEYS] = {};

	for (int i = 0; i < 2 * KEYS; i++)
		items[i] = i % KEYS;
	for (int round = 0; round < 5000; round++) {
		uint64_t *item = &items[any_number() % ARRAY_SIZE(items)];

		if (round % 3) {
			index_remove(&index, item);
			expected[*item] = expected[*item] == item ? NULL : expected[*item];
		} else {
			index_put(&index, item);
			expected[*item] = item;
		}
		for (int key = 0; key < KEYS; key++)
			ASSERT_EQ(expected[key], index_find(&index, number_key(&items[key])));
	}
	free(index.slots);
}

static struct trace_name *open_tmpfile(uint64_t inode)
{
	struct trace_name *name = deleted_name(intern_printf("/d/#%ju", (uintmax_t)inode), inode);

	CALL(OPEN, .name = path_name("/d"), .other = name, .argument = O_TMPFILE | O_RDWR, .result = 3);
	CALL(WRITE, .name = name, .result = 200);
	return name;
}

TEST_F(naming, a_linked_tmpfile_is_the_file_with_that_name)
{
	struct trace_name *name = open_tmpfile(5);

	open_tmpfile(6);
	CALL(LINK, .name = name, .other = path_name("/d/new"));
	CALL(RENAME, .name = path_name("/d/new"), .other = path_name("/d/out"));
	name->memo = NULL;
	CALL(CLOSE, .name = name);
	CALL(READ, .name = fake_open("/d/out", 5, O_RDONLY), .result = 200);
	EXPECT_STREQ("/d/#6:deleted=2 /d/out=7", files());
	EXPECT_EQ(ROLE_NONE, (int)file_in_profile("/d/out", FILE_PRESENT)->role);
}

TEST_F(naming, a_linked_tmpfile_takes_nothing_from_others_with_its_number)
{
	struct trace_name *name;

	for (int i = 0; i < 3; i++)
		CALL(CLOSE, .name = open_tmpfile(5));
	name = open_tmpfile(5);
	fake_open("/d/out", 5, O_RDONLY);	/* it returns before the link does */
	CALL(LINK, .name = name, .other = path_name("/d/out"));
	EXPECT_STREQ("/d/#5:deleted=9 /d/out=4", files());
	EXPECT_EQ(3, file_in_profile("/d/#5", FILE_DELETED)->copies);
}
