// SPDX-License-Identifier: GPL-2.0-only
/* Rules for long waits on files: calls that do not return, and queues for locks. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/findings/context.h"
#include "lib/intern.h"
#include "profile/words.h"

/* A lock call that is quicker than this has asked a server, but has not queued. */
#define QUEUED_NS	1000000

bool measure_stuck_call(const struct context *context UNUSED, const struct candidate *candidate,
			struct waste *waste)
{
	const struct stall *stall = candidate->stall;

	waste->count = 1;
	waste->kinds = stall->kinds;
	waste->lost_ns = (double)stall->ns;
	waste->longest_ns = stall->whole_ns;
	waste->saving_ns = waste->lost_ns;
	return true;
}

void explain_stuck_call(const struct context *context UNUSED, const struct waste *sum,
			struct finding *finding)
{
	const struct stall *stall = sum->worst->stall;

	say(&finding->evidence, "A thread %s in %s for %s.", stall->returned ? "waited" : "has been",
	    stall->call, time_words(stall->whole_ns).text);
	if (sum->count > 1)
		say(&finding->evidence, " %s got stuck in all.",
		    plural_words(sum->count, "call", "calls").text);
	say(&finding->advice, "The file system %s, which is seldom the program's fault. Check its "
	    "server and the network, its FUSE daemon or its disk, and whether it is frozen. dmesg "
	    "reports a server that is not responding. Other commands that touch the mount may hang too.",
	    stall->returned ? "took that long to answer" : "does not answer");
}

bool measure_file_locks(const struct context *context, const struct candidate *candidate,
			struct waste *waste)
{
	uint64_t calls = calls_of(candidate, KIND(LOCK));

	waste->kinds = KIND(LOCK);
	waste->basis = calls;
	/* A call that still waits is in no count yet. */
	waste->count = MAX(calls, 1);
	waste->lost_ns = untraced_ns(context, calls, figures_of(candidate->figures, CALL_LOCK).ns);
	waste->saving_ns = waste->lost_ns;
	return true;
}

/* The process that kept others waiting for longest, or NULL. */
static const struct process *worst_holder(const struct file *file)
{
	const struct process *holder = NULL;
	uint64_t most_ns = 0;

	for (const struct use *use = file->uses; use; use = use->next) {
		if (figures_extras(&use->figures)->blocked_ns > most_ns) {
			most_ns = figures_extras(&use->figures)->blocked_ns;
			holder = use->process;
		}
	}
	return holder;
}

void explain_file_locks(const struct context *context UNUSED, const struct waste *sum,
			struct finding *finding)
{
	const struct process *holder = sum->worst->use ? worst_holder(sum->worst->use->file) : NULL;
	double call_ns = sum->lost_ns / (double)sum->count;

	if (holder && holder->pid) {
		finding->holder_pid = holder->pid;
		finding->holder_comm = intern(holder->comm);
	}
	if (sum->basis > 1)
		say(&finding->evidence, "%" PRIu64 " calls to take or drop a file lock took %s on average.",
		    sum->basis, time_words(whole_ns(call_ns)).text);
	else
		say(&finding->evidence, "A thread waited for a file lock.");
	if (finding->holder_pid || call_ns >= QUEUED_NS)
		say(&finding->advice, "Hold the lock only while the file changes, and do the slow work "
		    "outside it. Let readers take a shared lock, or give each process a file of its own.");
	else
		say(&finding->advice, "Take the lock once for many records, not once for each; in a "
		    "database, use one transaction for many rows.");
}
