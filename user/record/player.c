// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "lib/intern.h"
#include "lib/text.h"
#include "record/player.h"

/* It stays open, as a recorder may rotate the names. */
struct part {
	struct reader reader;
	uint64_t first_ns;
	uint64_t start;		/* the bytes in the parts before it */
};

static bool find_first_time(struct part *part)
{
	struct reader *reader = &part->reader;
	struct frame frame;

	if (reader->kind != RECORDING_OF_NODE)
		return fail("%s is a traced run's recording, not a node's", quoted_path(reader->path));
	while (reader_next(reader, &frame)) {
		if (frame.type == FRAME_KEY_SAMPLE) {
			part->first_ns = frame.time_ns;
			return true;
		}
	}
	return fail("%s holds no sample that can be read", quoted_path(reader->path));
}

static bool add_part(struct player *player, const char *path)
{
	struct part part = {};

	if (!reader_open(&part.reader, path) || !find_first_time(&part)) {
		reader_close(&part.reader);
		return false;
	}
	reader_rest(&part.reader);
	list_add(&player->parts, memdup(&part, sizeof(part)));
	return true;
}

static bool add_directory(struct player *player, const char *path)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;

	if (!directory)
		return fail("%s cannot be opened: %s", quoted_path(path), strerror(errno));
	while ((entry = readdir(directory)))
		if (entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
		    !add_part(player, intern_printf("%s/%s", path, entry->d_name)))
			warnx("%s; leaving it out", error_message());
	closedir(directory);
	return player->parts.length || fail("%s holds no recording of a node", quoted_path(path));
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->first_ns, b->first_ns) ?:
	       compare_numbers(a->reader.size, b->reader.size);
}

static struct part *part_at(const struct player *player, size_t index)
{
	return player->parts.items[index];
}

bool player_open(struct player *player, const char *path)
{
	struct stat status;
	bool is_directory = !stat(path, &status) && S_ISDIR(status.st_mode);
	struct part *part;

	*player = (struct player){};
	if (!(is_directory ? add_directory(player, path) : add_part(player, path)))
		return false;
	list_sort(&player->parts, compare_parts);
	list_for_each(part, &player->parts) {
		part->start = player->size;
		player->size += part->reader.size;
	}
	player->first_ns = part_at(player, 0)->first_ns;
	return true;
}

static struct reader *reader_of(const struct player *player)
{
	return &part_at(player, player->current)->reader;
}

static void start_part(struct player *player, size_t index)
{
	reader_rest(reader_of(player));
	player->current = index;
	reader_rewind(reader_of(player));
	player->next.type = 0;
	player->in_step = false;
}

/* Returns false if no sample is left that could be applied. */
static bool read_ahead(struct player *player)
{
	struct frame *frame = &player->next;

	while (frame->type != FRAME_KEY_SAMPLE && (frame->type != FRAME_SAMPLE || !player->in_step)) {
		struct reader *reader = reader_of(player);
		bool more = reader_next(reader, frame);

		player->warning = reader->warning ?: player->warning;
		player->lossy |= reader->lossy;
		reader->warning = NULL;
		if (more) {
			player->in_step &= !frame->after_gap;
			continue;
		}
		frame->type = 0;
		if (player->current + 1 == player->parts.length)
			return false;
		start_part(player, player->current + 1);
	}
	return true;
}

bool player_has_more(struct player *player, uint64_t limit_ns)
{
	return read_ahead(player) && player->next.time_ns <= limit_ns;
}

static bool apply_next(struct player *player, uint64_t limit_ns)
{
	while (player_has_more(player, limit_ns)) {
		struct frame frame = player->next;

		player->next.type = 0;
		player->in_step = state_apply(&player->state, &frame);
		if (player->in_step) {
			player->time_ns = frame.time_ns;
			player->part = player->current;
			return true;
		}
		reader_reject(reader_of(player), &frame);
	}
	return false;
}

/* Returns how many samples it applied, up to @most. */
static uint64_t roll_to(struct player *player, uint64_t time_ns, uint64_t most)
{
	size_t index = player->parts.length - 1;
	uint64_t applied = 0;

	while (index && part_at(player, index)->first_ns > time_ns)
		index--;
	start_part(player, index);
	reader_seek(reader_of(player), FRAME_KEY_SAMPLE, time_ns);
	state_free(&player->state);
	while (applied < most && apply_next(player, time_ns))
		applied++;
	return applied;
}

bool player_go(struct player *player, uint64_t time_ns, struct ledger *ledger)
{
	uint64_t applied = roll_to(player, time_ns, UINT64_MAX);

	/* A senseless frame has spoilt the state, so stop short of it. */
	if (applied && !player->state.valid)
		roll_to(player, time_ns, applied);
	if (!player->state.valid && !apply_next(player, UINT64_MAX))
		return false;
	if (ledger) {
		ledger->reloads += ledger->meta.time_ns &&
				   ledger->meta.load_id != player->state.head.meta.load_id;
		ledger_free(ledger);
		state_settle(&player->state);
		state_enter(&player->state, ledger, player->left_out);
	}
	return true;
}

bool player_step(struct player *player, uint64_t limit_ns, struct ledger *ledger)
{
	const struct sample_head *head = &player->state.head;

	while (apply_next(player, limit_ns)) {
		if (head->absent)
			return true;
		/* A new file begins with the last sample of the old. */
		if (head->meta.load_id == ledger->meta.load_id &&
		    head->meta.time_ns <= ledger->meta.time_ns)
			continue;
		state_enter(&player->state, ledger, player->left_out);
		return true;
	}
	return false;
}

uint64_t player_position(const struct player *player)
{
	return part_at(player, player->current)->start + reader_of(player)->offset;
}

void player_close(struct player *player)
{
	struct part *part;

	list_for_each(part, &player->parts)
		reader_close(&part->reader);
	list_free(&player->parts);
	state_free(&player->state);
}
