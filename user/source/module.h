/* SPDX-License-Identifier: GPL-2.0-only */
/* The loaded module, as a source of snapshots. */
#ifndef IXSTAT_MODULE_H
#define IXSTAT_MODULE_H

#include <linux/netlink.h>
#include <stdio.h>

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

/* decode.c: turns the module's netlink messages into ledger accounts. */

/*
 * Decodes one message of a dump that was asked for with @since_ns. Kinds and
 * attributes from a newer module are skipped. Returns false if it is damaged.
 */
bool decode_message(struct nlmsghdr *message, struct ledger *ledger, uint64_t since_ns);

/* mounts.c: finds where file systems are mounted, in any mount namespace. */

/*
 * Looks for the pending file systems in the mountinfo files under @proc, and never touches
 * them, since one may hang. @module says which file system each line stands for. If it is NULL
 * or too old, or the low half of a serial is 0, device numbers are used. Returns false if none
 * was pending.
 */
bool mounts_find(struct names *names, const char *proc, struct module *module);

/* Renames those that have moved in our own namespace, or have appeared in it. */
void mounts_update(struct names *names, const char *proc, struct module *module);

#endif
