/* SPDX-License-Identifier: GPL-2.0-only */
/* How large files are as the run goes on, and from that, what it must be given. */
#ifndef IXSTAT_REPLAY_CONTENTS_H
#define IXSTAT_REPLAY_CONTENTS_H

#include "cmd/replay/tree.h"

struct contents {
	struct plan *plan;
	struct list extents;
	uint64_t bytes, files;	/* that the run has added by now */
};

/* The kernel has said how large it is. Only the first time tells how large it was. */
void contents_seen(struct node *node, uint64_t size);

/* For @count of a call that worked, on an open file. */
void contents_use(struct contents *contents, struct act *act, uint64_t count);
void contents_truncate(struct contents *contents, struct node *node, uint64_t size);

/* Changes what an entry holds, to NULL too. */
void contents_put(struct contents *contents, struct dentry *entry, struct node *node);

/* Lists the plan's inputs, and frees the rest. */
void contents_finish(struct contents *contents, const struct tree *tree);

#endif
