// SPDX-License-Identifier: GPL-2.0-only
#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/serve/clients.h"
#include "model/row.h"

#define IPV4_OFFSET	12

struct endpoint {
	struct in6_addr address;
	in_port_t port;		/* in network order */
};

struct in6_addr address_of(const struct sockaddr *address)
{
	struct in6_addr mapped = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

	if (address->sa_family == AF_INET6)
		return ((const struct sockaddr_in6 *)address)->sin6_addr;
	if (address->sa_family != AF_INET)
		return in6addr_any;
	mapped.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
	return mapped;
}

bool address_is_loopback(const struct in6_addr *address)
{
	return IN6_IS_ADDR_LOOPBACK(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[IPV4_OFFSET] == IN_LOOPBACKNET);
}

/* If that cannot be found out, it returns true, which gives the peer fewer rights. */
static bool is_on_this_node(const struct in6_addr *address)
{
	struct ifaddrs *interfaces;
	bool found = false;

	if (address_is_loopback(address) || getifaddrs(&interfaces))
		return true;
	for (const struct ifaddrs *at = interfaces; at && !found; at = at->ifa_next) {
		struct in6_addr own = at->ifa_addr ? address_of(at->ifa_addr) : in6addr_any;

		found = IN6_ARE_ADDR_EQUAL(&own, address);
	}
	freeifaddrs(interfaces);
	return found;
}

/* A socket that has been closed has no inode, and claims to be root's. */
static uint32_t owner_if_open(uint32_t uid, uint64_t inode)
{
	return inode ? uid : NO_ID;
}

/* One look-up in the kernel's hash. Returns whether it has that socket. */
static bool ask_sock_diag(const struct endpoint *from, const struct endpoint *to, uint32_t *uid)
{
	size_t skip = IN6_IS_ADDR_V4MAPPED(&from->address) ? IPV4_OFFSET : 0;
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		{ sizeof(request), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		{ .sdiag_family = skip ? AF_INET : AF_INET6, .sdiag_protocol = IPPROTO_TCP,
		  .id = { from->port, to->port,
			  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} reply = {};
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
	bool found;

	if (fd < 0)
		return false;
	memcpy(request.body.id.idiag_src, from->address.s6_addr + skip, sizeof(from->address) - skip);
	memcpy(request.body.id.idiag_dst, to->address.s6_addr + skip, sizeof(to->address) - skip);
	/* Connected to the kernel, it takes no reply from anybody else. */
	found = !connect(fd, (void *)&(struct sockaddr_nl){ .nl_family = AF_NETLINK },
			 sizeof(struct sockaddr_nl)) &&
		send(fd, &request, sizeof(request), 0) == sizeof(request) &&
		recv(fd, &reply, sizeof(reply), 0) == sizeof(reply) &&
		reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
	close(fd);
	/* If there is no such connection, the kernel may answer with a listener on that port. */
	if (!found || reply.body.id.idiag_dport != to->port)
		return false;
	*uid = owner_if_open(reply.body.idiag_uid, reply.body.idiag_inode);
	return true;
}

/* Writes it as /proc/net/tcp does, from this 32-bit word of the address on. */
static char *format_endpoint(char *at, const struct endpoint *endpoint, int first_word)
{
	*at++ = ' ';
	for (int word = first_word; word < 4; word++)
		at += sprintf(at, "%08X", endpoint->address.s6_addr32[word]);
	return at + sprintf(at, ":%04X", ntohs(endpoint->port));
}

static bool search_table(const char *path, int first_word, const struct endpoint *from,
			 const struct endpoint *to, uint32_t *uid)
{
	char line[256], wanted[96];
	FILE *table = fopen(path, "re");
	bool found = false;
	uintmax_t inode;

	if (!table)
		return false;
	format_endpoint(format_endpoint(wanted, from, first_word), to, first_word);
	while (!found && fgets(line, sizeof(line), table))
		found = strstr(line, wanted) &&
			sscanf(line, "%*s %*s %*s %*s %*s %*s %*s %u %*s %ju", uid, &inode) == 2;
	fclose(table);
	*uid = found ? owner_if_open(*uid, inode) : NO_ID;
	return found;
}

static bool find_endpoint(int socket, bool of_peer, struct endpoint *endpoint)
{
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} address = {};
	socklen_t size = sizeof(address);

	if ((of_peer ? getpeername : getsockname)(socket, &address.any, &size))
		return false;
	/* Both families have the port in the same place. */
	*endpoint = (struct endpoint){ address_of(&address.any), address.ipv4.sin_port };
	return true;
}

struct peer peer_of(int socket)
{
	static bool has_sock_diag;
	struct peer peer = { .local = true, .uid = NO_ID };
	struct endpoint near, far;

	if (!find_endpoint(socket, false, &near) || !find_endpoint(socket, true, &far))
		return peer;
	peer.address = far.address;
	if (ask_sock_diag(&far, &near, &peer.uid)) {
		has_sock_diag = true;
		return peer;
	}
	peer.local = is_on_this_node(&far.address);
	/* The kernel gives the same error for no such socket as for no such service. */
	has_sock_diag = has_sock_diag || ask_sock_diag(&near, &far, &(uint32_t){ 0 });
	if (!peer.local || has_sock_diag)
		return peer;
	/* This reads every socket of the node, so it is only for a kernel without tcp_diag. */
	if (!IN6_IS_ADDR_V4MAPPED(&far.address) || !search_table("/proc/net/tcp", 3, &far, &near, &peer.uid))
		search_table("/proc/net/tcp6", 0, &far, &near, &peer.uid);
	return peer;
}
