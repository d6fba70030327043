/* SPDX-License-Identifier: GPL-2.0-only */
/* Who is reading: the credentials with which the device or a socket was opened. */
#ifndef IXS_READER_H
#define IXS_READER_H

#include <linux/fs.h>

#include "lib/budget.h"
#include "lib/params.h"

struct ixs_reader {
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	bool privileged;
	unsigned int account;
};

void ixs_reader_get(struct ixs_reader *reader, struct file *opened);
void ixs_reader_put(struct ixs_reader *reader);

static inline bool ixs_reader_admitted(const struct ixs_reader *reader)
{
	return reader->privileged || READ_ONCE(ixs_params.unprivileged);
}

static inline unsigned int ixs_reader_budget(const struct ixs_reader *reader)
{
	return reader->privileged ? IXS_UNLIMITED : reader->account;
}

/* For limits on what one user may hold. An account would join users whose ids hash alike. */
static inline kuid_t ixs_reader_user(const struct ixs_reader *reader)
{
	return ixs_user_of(reader->cred->euid, reader->cred->user_ns);
}

static inline bool ixs_same_user(const struct ixs_reader *a, const struct ixs_reader *b)
{
	return uid_eq(ixs_reader_user(a), ixs_reader_user(b));
}

#endif
