/* SPDX-License-Identifier: GPL-2.0-only */
/* The clients of ixstat serve: who they are, what they may see, and how they are answered. */
#ifndef IXSTAT_SERVE_CLIENTS_H
#define IXSTAT_SERVE_CLIENTS_H

#include <netinet/in.h>
#include <poll.h>

#include "lib/buffer.h"

/* peer.c: asks the kernel who is at the other end of a TCP connection. */

struct peer {
	struct in6_addr address;	/* an IPv4 one is mapped */
	bool local;			/* it is on this node */
	uint32_t uid;			/* NO_ID if it is not, or if its socket has no owner */
};

struct peer peer_of(int socket);

/* All zeros for other families. */
struct in6_addr address_of(const struct sockaddr *address);
bool address_is_loopback(const struct in6_addr *address);

/* subuid.c: a user with subordinate ids can run as thousands of uids, which share one quota. */

extern const char *subuid_file;

/* Returns the user to whom that file gives @uid, or else @uid itself. */
uint32_t subuid_owner(uint32_t uid);

/* access.c: decides who gets everything, who gets their own series, and who gets nothing. */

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

/* http.c: serves /metrics, from the caller's loop, in bounded memory whatever clients do. */

/*
 * Listens on ADDRESS:PORT and says so, or exits with a message.
 * @scrape is called for a scrape, with a uid or EVERYONE, and its data is freed here.
 */
struct http *http_open(const char *address, const struct access *access,
		       struct buffer (*scrape)(void *context, uint32_t uid), void *context);

/* Waits for a client, for @other or for the timeout, and then serves the clients that are ready. */
void http_serve(struct http *http, struct pollfd *other, uint64_t timeout_ms);

#endif
