/* SPDX-License-Identifier: GPL-2.0-only */
/* A client of the generic netlink family, as strict as that of the device. */
#ifndef SELFTEST_NETLINK_H
#define SELFTEST_NETLINK_H

#include <netlink/genl/genl.h>

#include "rows.h"

struct client {
	struct nl_sock *socket;
	int family;
	struct rows rows;	/* of the latest request */
	struct rows exits;	/* all announced so far */
	const char *complaint;	/* the latest request's extack message, or "" */
};

#define KIND_BIT(id)	(1U << IXSTAT_KIND_##id)

/* Zero leaves an attribute out. */
struct filter {
	unsigned int kinds;
	pid_t pid;
	long cgroup;
	long since_ns;
};

struct client *client_open(void);
void client_close(struct client *client);
struct nl_msg *client_request(struct client *client, int command);
void client_send(struct client *client, struct nl_msg *request);

/* These return 0 or a negative errno. */
int client_answer(struct client *client);
int client_call(struct client *client, struct nl_msg *request);
int client_command(struct client *client, int command);
int client_take_exits(struct client *client);
int client_watch(struct client *client, pid_t root);	/* 0 for the whole node */

struct rows client_dump(struct client *client, const struct filter *filter);

/* As in dump(client, .pid = 1). */
#define dump(client, ...)	client_dump(client, &(struct filter){ __VA_ARGS__ })

void client_subscribe(struct client *client);

/* The announcements, up to those of the processes that have been reaped. */
struct rows client_exits(struct client *client);

/* Subscribes or watches as @user, on socket after socket, and returns how many got in. */
int fill_places(int command, uid_t user, struct client **last);

#endif
