/* SPDX-License-Identifier: GPL-2.0-only */
/* The loaded module, as a source of snapshots. */
#ifndef IXSTAT_MODULE_H
#define IXSTAT_MODULE_H

#include <stdio.h>

#include "lib/map.h"
#include "model/ledger.h"

#define MODULE_PARAMETERS	"/sys/module/" IXSTAT_FAMILY_NAME "/parameters/"

/* The module lists an exited process for a minute, so read it more often than that. */
#define MAX_UNREAD_NS	(20 * NS_PER_SECOND)

#define OWNED_KINDS	(BIT(IXSTAT_KIND_TASK) | BIT(IXSTAT_KIND_PROCESS) |	\
			 BIT(IXSTAT_KIND_CGROUP) | BIT(IXSTAT_KIND_MOUNT))

/* All but system calls, which cost extra. */
#define STANDING_KINDS	(BIT(IXSTAT_KIND_CPU) | OWNED_KINDS)

struct module {
	uint32_t kinds;		/* a bit for each kind of row wanted */
	uint32_t pid;		/* 0 for all; for system calls, the root of a tree */
	bool whole;		/* ask for every row, not just those that changed */
	bool watch_is_optional;	/* if system calls cannot be watched, read the other rows */

	const char *refusal;	/* why system calls cannot be watched, or NULL */
	uint64_t keep_ns;	/* the least time for which it lists a row that has exited */
	bool failed;		/* the last read failed, and not because the module is absent */

	struct nl_sock *socket;
	unsigned int family;	/* 0 until found */
	bool watching;		/* system calls are being counted for this socket */
	uint32_t watched_pid;
	FILE *mountinfo;	/* our own, which poll() marks when it changes */
};

/*
 * Brings the ledger and its names up to date. System calls are watched for as
 * long as their kind is wanted. After a failure, the ledger may hold a part of a
 * snapshot. The module can always be read again.
 */
bool module_read(struct module *module, struct ledger *ledger);

/* The serial of the file system behind each mount id. */
struct mount_serials {
	MAP(uint32_t, uint64_t) by_id;
};

/* Adds the mounts of the open mountinfo @file. Returns false if the module cannot tell. */
bool module_list_mounts(struct module *module, int file, struct mount_serials *serials);

/* The value of a numeric or boolean parameter, or @otherwise if it cannot be read. */
uint64_t module_parameter(const char *name, uint64_t otherwise);

/* Fails with the message for a module that is not loaded. */
bool module_fail_absent(void);

void module_close(struct module *module);

#endif
