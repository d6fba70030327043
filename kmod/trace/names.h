/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a trace's reader each name once, and a number for it after that. These
 * are for the running task, preemption off. They return the name's serial
 * number, or 0 if it was lost.
 */
#ifndef IXS_NAMES_H
#define IXS_NAMES_H

#include "trace/trace.h"

/* So few are new between two marks that a number is out of use before it comes round again. */
#define IXS_NAMES_A_MARK	(IXSTAT_MAX_NAME / 8)

#define IXS_NAME_ROOM		(IXS_MAX_TEXT - PATH_MAX)

/* This CPU's room for the text of a name. */
char *ixs_name_buffer(void);

u64 ixs_name_file(struct ixs_trace *trace, struct file *file, enum ixs_urgency urgency);

/* Both take @length bytes from the buffer. @walked may be any pointer at all. */
u64 ixs_name_text(struct ixs_trace *trace, size_t length, enum ixs_urgency urgency);
u64 ixs_name_path(struct ixs_trace *trace, const struct path *start, size_t length,
		  struct super_block *walked, enum ixs_urgency urgency);

static __always_inline bool ixs_name_is_fresh(struct ixs_trace *trace, u64 serial)
{
	return READ_ONCE(trace->last_name) - serial < 2 * IXS_NAMES_A_MARK;
}

/* The buffers, while there is any trace. */
int ixs_names_init(void);
void ixs_names_free(void);

#endif
