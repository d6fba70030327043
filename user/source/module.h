/* SPDX-License-Identifier: GPL-2.0-only */
/* The loaded module, as a source of snapshots. */
#ifndef IXSTAT_MODULE_H
#define IXSTAT_MODULE_H

#include <stdio.h>

#include "model/ledger.h"

/* The module lists an exited process for a minute, so look more often than that. */
#define MAX_UNREAD_NS	(20 * NS_PER_SECOND)

#define OWNED_KINDS	(BIT(IXSTAT_KIND_TASK) | BIT(IXSTAT_KIND_PROCESS) |	\
			 BIT(IXSTAT_KIND_CGROUP) | BIT(IXSTAT_KIND_MOUNT))

/* All but system calls, which cost extra. */
#define STANDING_KINDS	(BIT(IXSTAT_KIND_CPU) | OWNED_KINDS)

struct module {
	uint32_t kinds;		/* a bit for each kind of row wanted */
	uint32_t pid;		/* 0 for all; for system calls, the root of a tree */
	bool whole;		/* ask for every row, not just those that changed */
	bool watch_is_optional;	/* if system calls cannot be watched, read the rest... */
	const char *refusal;	/* ...and say why here */

	uint64_t keep_ns;	/* the least time that it lists a row that has exited */

	struct nl_sock *socket;
	unsigned int family;	/* 0 until found */
	bool watching;		/* system calls are being counted for this socket */
	uint32_t watched_pid;
	FILE *mountinfo;	/* our own, to be told when it changes */
};

/*
 * Brings the ledger and its names up to date. System calls are watched for as
 * long as their kind is wanted. Returns false if the module is not loaded, and
 * exits with a message on any other failure.
 */
bool module_read(struct module *module, struct ledger *ledger);

/* The serial of the file system behind each mount id. */
struct mount_serials {
	void *by_id;
};

/* Adds the mounts of the open mountinfo @file. Returns false if the module cannot tell. */
bool module_list_mounts(struct module *module, int file, struct mount_serials *serials);
uint64_t mount_serial(const struct mount_serials *serials, uint32_t mount_id);	/* or 0 */
void mount_serials_free(struct mount_serials *serials);

/* The value of a numeric or boolean parameter, or @otherwise if it cannot be read. */
uint64_t module_parameter(const char *name, uint64_t otherwise);

_Noreturn void module_explain_absence(void);
void module_close(struct module *module);

#endif
