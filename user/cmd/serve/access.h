/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides who gets everything, who gets their own series, and who gets nothing. */
#ifndef IXSTAT_SERVE_ACCESS_H
#define IXSTAT_SERVE_ACCESS_H

#include "cmd/serve/peer.h"
#include "lib/util.h"

/* All zeros admits no other host. */
struct access {
	struct list networks, uids;
	const char *token_file;

	char *token;
	uint32_t first_user;	/* lower uids are system accounts */
};

/* For the options. Their target is a struct access. */
void access_take_networks(void *target, const char *option, const char *value);
void access_take_users(void *target, const char *option, const char *value);

/* Reads the token and the range of system accounts, or exits with a message. */
void access_load(struct access *access);

static inline bool access_admits_hosts(const struct access *access)
{
	return access->networks.length || access->token_file;
}

/* A client gets all series if either returns true. @authorization is that header, or NULL. */
bool access_trusts(const struct access *access, const struct peer *peer);
bool access_accepts(const struct access *access, const char *authorization);

/* Whether a peer that is not trusted gets the series of its uid. */
bool access_gives_own(const struct peer *peer);

#endif
