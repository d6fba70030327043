/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks the kernel who is at the other end of a TCP connection. */
#ifndef IXSTAT_SERVE_PEER_H
#define IXSTAT_SERVE_PEER_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

struct peer {
	struct in6_addr address;	/* an IPv4 one is mapped */
	bool local;			/* it is on this node */
	uint32_t uid;			/* NO_ID if it is not, or if its socket has no owner */
};

struct peer peer_of(int socket);

/* All zeros for other families. */
struct in6_addr address_of(const struct sockaddr *address);
bool address_is_loopback(const struct in6_addr *address);

#endif
