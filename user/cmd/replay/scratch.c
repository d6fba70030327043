// SPDX-License-Identifier: GPL-2.0-only
/* Checks the directory of --dir, and makes the inputs of the run in it. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#include "cmd/replay/replay.h"
#include "cmd/replay/vfs.h"
#include "lib/intern.h"
#include "lib/progress.h"
#include "lib/text.h"
#include "profile/words.h"

#define ROOT		"root"
#define STAMP		"prepared"
#define LARGEST_FILE	(1ULL << 43)
#define PIECE		(1 << 20)
#define NEW_FILE	(O_WRONLY | O_CREAT | O_EXCL)
#define DIRECTORY	(O_RDONLY | O_DIRECTORY | O_NOFOLLOW)

/* A plan must leave a tenth of the free space, and a replay stops when a twentieth is left. */
#define PLANNED_SPARE	10
#define LAST_SPARE	20

struct preparation {
	const struct scratch *scratch;
	uint64_t done, total, seed;
	void *piece;
};

/* Hashes of the plan, and of the files that were made for it. */
struct stamp {
	uint64_t plan, tree;
};

static DIR *open_listing(int directory, const char *path)
{
	int fd = openat(directory, path, DIRECTORY);

	return fd < 0 ? NULL : must(fdopendir(fd));
}

static const struct dirent *next_entry(DIR *listing)
{
	const struct dirent *entry;

	do
		entry = readdir(listing);
	while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	return entry;
}

void scratch_open(struct scratch *scratch, const char *path, bool prepared)
{
	DIR *listing;

	*scratch = (struct scratch){ .path = intern(quoted_path(path)) };
	umask(S_IRWXG | S_IRWXO);
	if (!prepared && mkdir(path, S_IRWXU) && errno != EEXIST)
		err(EXIT_FAILURE, "cannot make %s", scratch->path);
	scratch->fd = open(path, O_RDONLY | O_DIRECTORY);
	listing = scratch->fd < 0 ? NULL : open_listing(scratch->fd, ".");
	if (!listing)
		err(EXIT_FAILURE, "cannot open %s", scratch->path);
	if (!prepared && next_entry(listing))
		errx(EXIT_FAILURE, "%s is not empty%s", scratch->path,
		     faccessat(scratch->fd, STAMP, F_OK, 0) ? "" : "; to replay there, add --prepared");
	closedir(listing);
}

/* A file system may give no limit for either. */
static void measure(const struct scratch *scratch, uint64_t *bytes, uint64_t *files)
{
	struct statvfs status;

	if (fstatvfs(scratch->fd, &status))
		status = (struct statvfs){};
	*bytes = status.f_blocks ? capped_product(status.f_bavail, status.f_frsize) : UINT64_MAX;
	*files = status.f_files ? status.f_favail : UINT64_MAX;
}

void scratch_check_room(struct scratch *scratch, const struct plan *plan, bool prepared)
{
	uint64_t files = capped_sum(plan->most_files, prepared ? 0 : plan->input_files);
	uint64_t bytes = capped_sum(plan->most_bytes, prepared ? 0 : plan->input_bytes);

	measure(scratch, &scratch->free_bytes, &scratch->free_files);
	bytes = capped_sum(bytes, capped_product(files, BLOCK));
	if (plan->largest_file > LARGEST_FILE)
		errx(EXIT_FAILURE, "the run has a file of %sB, which is too large to replay",
		     count_words(plan->largest_file).text);
	if (bytes > scratch->free_bytes - scratch->free_bytes / PLANNED_SPARE)
		errx(EXIT_FAILURE, "the replay needs %sB, and would fill %s, where %sB is free",
		     count_words(bytes).text, scratch->path, count_words(scratch->free_bytes).text);
	if (files > scratch->free_files - scratch->free_files / PLANNED_SPARE)
		errx(EXIT_FAILURE, "the replay needs %s files, and would fill %s, which has room for %s",
		     count_words(files).text, scratch->path, count_words(scratch->free_files).text);
}

bool scratch_is_nearly_full(const struct scratch *scratch)
{
	uint64_t bytes, files;

	measure(scratch, &bytes, &files);
	return (scratch->free_bytes != UINT64_MAX && bytes < scratch->free_bytes / LAST_SPARE) ||
	       (scratch->free_files != UINT64_MAX && files < scratch->free_files / LAST_SPARE);
}

/* It must be private, so that nobody else can put anything in the replay's way. */
static void open_root(struct scratch *scratch)
{
	struct stat status;

	scratch->root = openat(scratch->fd, ROOT, DIRECTORY);
	if (scratch->root < 0 || fstat(scratch->root, &status))
		err(EXIT_FAILURE, "cannot open '" ROOT "' in %s", scratch->path);
	if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
		errx(EXIT_FAILURE, "'" ROOT "' in %s can be changed by another user", scratch->path);
}

static void advance(struct preparation *preparation, uint64_t bytes)
{
	preparation->done += bytes;
	progress_show("preparing", preparation->done, preparation->total);
}

static bool fill(struct preparation *preparation, int fd, const struct extent *extent)
{
	for (uint64_t at = extent->start; at < extent->end;) {
		size_t size = min_u64(extent->end - at, PIECE);
		ssize_t written;

		fill_with_noise(preparation->piece, whole_blocks(size), &preparation->seed);
		written = pwrite(fd, preparation->piece, size, at);
		if (written <= 0)
			return false;
		at += written;
		advance(preparation, written);
	}
	return true;
}

static bool make_file(struct preparation *preparation, const struct inode *input)
{
	int fd = openat(preparation->scratch->root, input->input_path, NEW_FILE, S_IRUSR | S_IWUSR);
	const struct extent *extent;
	bool fine = fd >= 0;
	uint64_t end = 0;

	chain_for_each(extent, input->extents) {
		fine = fine && fill(preparation, fd, extent);
		end = extent->end;
	}
	return fine && (end == input->input_size || !ftruncate(fd, input->input_size)) && !close(fd);
}

static bool make_directory(struct preparation *preparation, const struct inode *input)
{
	int root = preparation->scratch->root, fd;
	char name[2 * FILLER_LENGTH];

	if (strcmp(input->input_path, ".") != 0 && mkdirat(root, input->input_path, S_IRWXU))
		return false;
	if (!input->input_size)
		return true;
	fd = openat(root, input->input_path, DIRECTORY);
	for (uint64_t i = 0; fd >= 0 && i < input->input_size; i++) {
		/* The seed keeps them apart from those of a replay that was itself recorded. */
		sprintf(name, "~%0*" PRIx64, FILLER_LENGTH - 1, (preparation->seed >> 24) + i);
		if (mknodat(fd, name, S_IFREG | S_IRUSR | S_IWUSR, 0))
			return false;
		advance(preparation, BLOCK);
	}
	return fd >= 0 && !close(fd);
}

/* Each input is new, and so is each directory above it. No link is ever followed. */
static bool make_input(struct preparation *preparation, const struct inode *input)
{
	advance(preparation, BLOCK);
	if (input->type == INODE_LINK)
		return !symlinkat(input->target, preparation->scratch->root, input->input_path);
	return (input->type == INODE_DIRECTORY ? make_directory : make_file)(preparation, input);
}

void scratch_prepare(struct scratch *scratch, const struct plan *plan)
{
	struct preparation preparation = { scratch, .total = plan->input_bytes + plan->input_files * BLOCK,
					   .seed = plan->began_ns << 24, .piece = must(malloc(PIECE)) };
	const struct inode *input;

	if (mkdirat(scratch->fd, ROOT, S_IRWXU))
		err(EXIT_FAILURE, "cannot make '" ROOT "' in %s", scratch->path);
	open_root(scratch);
	list_for_each(input, &plan->inputs)
		if (!make_input(&preparation, input))
			err(EXIT_FAILURE, "cannot make %s under %s", quoted_path(input->input_path),
			    scratch->path);
	/* Otherwise the replay would pay for writing the inputs to the disk. */
	if (syncfs(scratch->root))
		err(EXIT_FAILURE, "cannot write to %s", scratch->path);
	free(preparation.piece);
	progress_clear();
}

static uint64_t hash(uint64_t number, const char *text)
{
	uint64_t sum = (number ^ number >> 32) * 0x9e3779b97f4a7c15ULL;

	return (sum ^ crc32(0, (const void *)text, strlen(text))) * 0xff51afd7ed558ccdULL;
}

static uint64_t hash_plan(const struct plan *plan)
{
	uint64_t sum = hash(plan->began_ns + plan->nr_calls, plan->chroots ? "chroot" : "");
	const struct inode *input;

	list_for_each(input, &plan->inputs)
		sum = hash(sum + input->input_size, input->input_path);
	return sum;
}

/*
 * Without a chroot, a link that was added later could lead outside. With one, only the top
 * is listed, since a listing fills the caches that the user may just have emptied.
 */
static uint64_t hash_tree(const struct scratch *scratch, const struct plan *plan)
{
	const struct dirent *entry;
	const struct inode *input;
	uint64_t sum = 0;
	DIR *listing;

	list_for_each(input, &plan->inputs) {
		if (input->type != INODE_DIRECTORY ||
		    (plan->chroots && strcmp(input->input_path, ".") != 0))
			continue;
		listing = open_listing(scratch->root, input->input_path);
		if (!listing)
			return 0;
		sum = hash(sum, input->input_path);
		while ((entry = next_entry(listing)))
			sum += hash(entry->d_ino << 4 | entry->d_type, entry->d_name);
		closedir(listing);
	}
	return sum;
}

void scratch_stamp(const struct scratch *scratch, const struct plan *plan)
{
	struct stamp stamp = { hash_plan(plan), hash_tree(scratch, plan) };
	int fd = openat(scratch->fd, STAMP, NEW_FILE, S_IRUSR | S_IWUSR);

	if (fd < 0 || write(fd, &stamp, sizeof(stamp)) != sizeof(stamp) || close(fd))
		err(EXIT_FAILURE, "cannot write '" STAMP "' in %s", scratch->path);
}

void scratch_check_stamp(struct scratch *scratch, const struct plan *plan)
{
	int fd = openat(scratch->fd, STAMP, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	struct stamp stamp;

	if (fd < 0 || read(fd, &stamp, sizeof(stamp)) != sizeof(stamp))
		errx(EXIT_FAILURE, "%s has not been prepared, or has been replayed in", scratch->path);
	close(fd);
	if (stamp.plan != hash_plan(plan))
		errx(EXIT_FAILURE, "%s was prepared for another recording, or %s chroot", scratch->path,
		     plan->chroots ? "without" : "with");
	open_root(scratch);
	if (!stamp.tree || stamp.tree != hash_tree(scratch, plan))
		errx(EXIT_FAILURE, "%s has been changed since it was prepared", scratch->path);
	if (unlinkat(scratch->fd, STAMP, 0))
		err(EXIT_FAILURE, "cannot remove '" STAMP "' from %s", scratch->path);
}
