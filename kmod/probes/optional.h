/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes that every task pays for, and that are attached only while somebody needs them. */
#ifndef IXS_OPTIONAL_H
#define IXS_OPTIONAL_H

#include <linux/workqueue.h>

struct ixs_optional {
	int (*attach)(void);
	void (*detach)(void);
	struct delayed_work check;
	atomic_t users;
	unsigned long last_used;	/* jiffies */
	bool attached;			/* under optional_lock */
};

void ixs_optional_check(struct work_struct *work);

#define IXS_DEFINE_OPTIONAL(name, attacher, detacher)					\
	struct ixs_optional name = {							\
		.attach = attacher,							\
		.detach = detacher,							\
		.check = __DELAYED_WORK_INITIALIZER((name).check, ixs_optional_check, 0), \
	}

/* The first waits for the worker. The second is for any context. */
int ixs_optional_get(struct ixs_optional *optional);
void ixs_optional_put(struct ixs_optional *optional);

/* At the unload, when nobody can get it any more. */
void ixs_optional_exit(struct ixs_optional *optional);

#endif
