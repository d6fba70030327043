// SPDX-License-Identifier: GPL-2.0-only
/* Rules for how files are opened, looked up, made and removed. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/findings/inquiry.h"

#include "analysis/findings/rules.h"

#define LEAST_OPENS		4
/* An open that leads to more than this has earned its keep. */
#define WORTHY_BYTES		(16 << 10)
#define WORTHY_CALLS		8
/* With no trace, only this little tells reopening from reading many small files. */
#define PALTRY_BYTES		512
#define LEAST_REPEATS		16
/* Calls that are needed, as git's are, hurt a server only in greater numbers. */
#define NEEDED_WEIGHT		0.2
/* With this much data to each, the data is the load. */
#define BULK_BYTES		(64 << 10)

#define METADATA	(KIND(OPEN) | KIND(STAT) | KIND(MISS) | KIND(READDIR) | KIND(CHANGE) | \
			 KIND(LOOKUP))

static uint64_t bytes_moved(const struct suspect *suspect)
{
	return bytes_of(suspect, CALL_READ) + bytes_of(suspect, CALL_WRITE);
}

/* What is under /proc and /sys can be had in no other way. */
static bool stores_data(const struct file *file)
{
	static const char *const virtual[] = { "proc", "sysfs", "cgroup", "cgroup2" };

	for (size_t i = 0; i < ARRAY_SIZE(virtual); i++)
		if (!strcmp(file->volume->fstype, virtual[i]))
			return false;
	return S_ISREG(file->mode);
}

/* What walks a tree lists directories, what unpacks one changes it, and a loader maps. */
static bool seems_to_reopen(const struct suspect *suspect, uint64_t opens)
{
	uint64_t others = counts_sum(suspect->actor->counts,
				     BIT(IXSTAT_READDIRS) | BIT(IXSTAT_CHANGES) | BIT(IXSTAT_MMAPS));

	return bytes_moved(suspect) / opens < PALTRY_BYTES && others < opens / WORTHY_CALLS &&
	       suspect->actor->counts->of[IXSTAT_OTHER_IO] < opens / 2;
}

bool weigh_reopen(const struct inquiry *inquiry, const struct suspect *suspect, struct waste *waste)
{
	const struct file *file = suspect->use ? suspect->use->file : NULL;
	uint64_t opens = calls_of(suspect, KIND(OPEN)), needed = file ? MAX(file->copies, 1) : 1;

	if (opens / LEAST_OPENS < needed || bytes_moved(suspect) / opens >= WORTHY_BYTES ||
	    calls_of(suspect, TRANSFERS) / opens > WORTHY_CALLS ||
	    !(file ? stores_data(file) && !use_is_many(suspect->use) : seems_to_reopen(suspect, opens)))
		return false;
	waste->count = opens;
	waste->bytes = bytes_moved(suspect);
	waste->kinds = KIND(OPEN) | KIND(CLOSE) | KIND(STAT) | KIND(SEEK) | KIND(FAILURE) | TRANSFERS;
	waste->lost_ns = cost_of(inquiry, suspect, waste->kinds);
	waste->saving_ns = waste->lost_ns * (1 - (double)needed / (double)opens) -
			   (double)bytes_of(suspect, CALL_WRITE) / NODE_PAGE * inquiry->node->page_write_ns;
	return true;
}

void explain_reopen(const struct inquiry *inquiry UNUSED, const struct waste *sum,
		    struct finding *finding)
{
	say(&finding->evidence, "%" PRIu64 " opens, each to move %s on average.", sum->count,
	    size_text((double)sum->bytes / (double)sum->count));
	say(&finding->advice, "Open the file once, outside the loop, and buffer what is written or "
	    "keep what was read. In a shell, redirect the whole loop: done >>log.");
}

/* In memory on this node, where no call costs much more than a new page does. */
static double local_ns(const struct inquiry *inquiry, const struct suspect *suspect,
		       unsigned int kinds)
{
	const struct node *node = inquiry->node;
	double read = calls_of(suspect, kinds & KIND(READ)) ? (double)bytes_of(suspect, CALL_READ) : 0;
	double written = calls_of(suspect, kinds & KIND(WRITE)) ?
			 (double)bytes_of(suspect, CALL_WRITE) : 0;

	return ((double)calls_of(suspect, kinds) + written / NODE_PAGE) * node->page_write_ns +
	       read / NODE_PAGE * node->page_read_ns;
}

/* Not one that lives on under another name, nor one that was replaced, nor a journal. */
static bool is_scratch(const struct suspect *suspect)
{
	const struct file *file = suspect->use->file;

	return file->created && file->state == FILE_DELETED && !file->linked &&
	       suspect->history.deletes && !suspect->history.syncs;
}

bool weigh_shared_temp(const struct inquiry *inquiry, const struct suspect *suspect,
		       struct waste *waste)
{
	if (!suspect->use || !suspect->shared || !is_scratch(suspect) ||
	    !S_ISREG(suspect->use->file->mode) || !suspect->use->file->size)
		return false;
	waste->kinds = ALL_KINDS;
	waste->count = calls_of(suspect, ALL_KINDS);
	waste->bytes = bytes_of(suspect, CALL_WRITE);
	waste->lost_ns = cost_of(inquiry, suspect, ALL_KINDS);
	waste->saving_ns = waste->lost_ns - local_ns(inquiry, suspect, ALL_KINDS);
	return true;
}

void explain_shared_temp(const struct inquiry *inquiry UNUSED, const struct waste *sum,
			 struct finding *finding)
{
	say(&finding->evidence, "%" PRIu64 " calls wrote %s to files on a shared file system that "
	    "were made and deleted within the run.", sum->count, size_text((double)sum->bytes));
	say(&finding->advice, "Keep scratch files on the node: set TMPDIR, or the program's own "
	    "scratch directory, to a local disk or /dev/shm.");
}

/* How often it asked about the path, or listed it. An open file is often asked its size. */
static uint64_t questions(const struct suspect *suspect)
{
	uint64_t opens = figures_of(suspect->figures, CALL_OPEN).calls;

	if (calls_of(suspect, KIND(READDIR)))
		return calls_of(suspect, KIND(OPEN));
	return less(calls_of(suspect, KIND(STAT) | KIND(MISS) | KIND(LOOKUP)), 2 * opens);
}

/* On a local file system only needless calls count: find and tar do no harm there. */
bool weigh_metadata_storm(const struct inquiry *inquiry, const struct suspect *suspect,
			  struct waste *waste)
{
	const struct use *use = suspect->use;
	uint64_t asked = use && !use_is_many(use) ? questions(suspect) : 0;

	waste->kinds = METADATA | KIND(CLOSE);
	waste->count = calls_of(suspect, METADATA);
	waste->occasions = suspect->shared ? waste->count : 0;
	waste->lost_ns = cost_of(inquiry, suspect, waste->kinds);
	if (asked >= LEAST_REPEATS) {
		waste->saving_ns = waste->lost_ns * (1 - 1 / (double)asked);
	} else if (use && is_scratch(suspect) && !use->file->size && !S_ISDIR(use->file->mode)) {
		waste->saving_ns = waste->lost_ns;
	} else {
		waste->saving_ns = waste->lost_ns - local_ns(inquiry, suspect, waste->kinds);
		waste->excused = use ? (double)waste->count * (1 - NEEDED_WEIGHT) : 0;
		return suspect->shared && bytes_moved(suspect) / BULK_BYTES < waste->count;
	}
	return true;
}

void explain_metadata_storm(const struct inquiry *inquiry, const struct waste *sum,
			    struct finding *finding)
{
	bool shared = sum->occasions > sum->count / 2;

	say(&finding->evidence, "%" PRIu64 " stats, opens, listings, creates and deletes", sum->count);
	if (inquiry->elapsed_ns)
		say(&finding->evidence, ", %.0f a second",
		    (double)sum->count * NS_PER_SECOND / (double)inquiry->elapsed_ns);
	say(&finding->evidence, shared ? ", on a file system whose server other nodes need too." :
	    ", of the same paths or of empty files. On a shared file system they would hurt others.");
	say(&finding->advice, "Ask once and keep the answer, poll less often, and hold state in "
	    "memory rather than in marker files.%s", !shared ? "" :
	    " Pack many small files into one archive, or work on a copy on a local disk.");
}
