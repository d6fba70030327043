// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <string.h>

#include "netlink.h"
#include "util.h"
#include "work.h"

#define MORE	1

struct client *client_open(void)
{
	struct client *client = resize(NULL, sizeof(*client));
	int fd, on = 1;

	*client = (struct client){ .socket = nl_socket_alloc(), .complaint = "" };
	if (!client->socket || genl_connect(client->socket))
		die("cannot open a netlink socket");
	client->family = genl_ctrl_resolve(client->socket, IXSTAT_FAMILY_NAME);
	if (client->family < 0)
		die("no netlink family: %s", nl_geterror(client->family));
	must(nl_socket_set_buffer_size(client->socket, 1 << 20, 0));
	fd = nl_socket_get_fd(client->socket);
	must(setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	must(setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)));
	return client;
}

void client_close(struct client *client)
{
	nl_socket_free(client->socket);
	free(client);
}

struct nl_msg *client_request(struct client *client, int command)
{
	int flags = command == IXSTAT_CMD_ROW_GET || command == IXSTAT_CMD_MOUNT_GET ? NLM_F_DUMP : 0;
	struct nl_msg *request = nlmsg_alloc();

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, client->family, 0, flags,
				     command, IXSTAT_VERSION))
		die("out of memory");
	return request;
}

void client_send(struct client *client, struct nl_msg *request)
{
	client->rows = (struct rows){};
	client->complaint = "";
	must(nl_send_auto(client->socket, request));
	nlmsg_free(request);
}

static bool has_right_length(struct nlattr *attr)
{
	size_t length = nla_len(attr);

	switch (attrs[nla_type(attr)].type) {
	case TYPE_U32:
		return length == sizeof(uint32_t);
	case TYPE_U64:
		return length == sizeof(uint64_t);
	case TYPE_STRING:
		return strnlen(nla_data(attr), length) + 1 == length;
	case TYPE_BINARY:
		return !(length % sizeof(long)) && length <= IXSTAT_SIZE_BINS * sizeof(long);
	default:
		return !length;
	}
}

static void decode_attr(struct nlattr *attr, struct row *row)
{
	int id = nla_type(attr);

	if (id >= IXSTAT_NR_ATTRS || !attrs[id].key || !has_right_length(attr))
		die("a bad attribute %d, of %d bytes", id, nla_len(attr));
	if (attrs[id].type == TYPE_PAD)
		return;
	row_claim(row, id);
	if (attrs[id].type == TYPE_STRING)
		row_take_text(row, id, text("%s", nla_get_string(attr)));
	else if (attrs[id].type == TYPE_BINARY)
		nla_memcpy(row_histogram(row, id), attr, sizeof(row->sizes[0]));
	else
		row->value[id] = attrs[id].type == TYPE_U32 ? nla_get_u32(attr) : nla_get_u64(attr);
}

static void decode_row(struct client *client, struct nlmsghdr *message)
{
	struct genlmsghdr *header = nlmsg_data(message);
	struct nlattr *attr;
	struct row *row;
	int left;

	if (header->version != IXSTAT_VERSION ||
	    (header->cmd != IXSTAT_CMD_ROW_GET && header->cmd != IXSTAT_CMD_EXIT_NTF &&
	     header->cmd != IXSTAT_CMD_MOUNT_GET))
		die("a message with command %d, version %d", header->cmd, header->version);
	row = rows_add(header->cmd == IXSTAT_CMD_EXIT_NTF ? &client->exits : &client->rows);
	nlmsg_for_each_attr(attr, message, GENL_HDRLEN, left)
		decode_attr(attr, row);
	if (left)
		die("%d bytes after the last attribute", left);
}

/* Both ends of an answer start with an error number, and may go on to explain it. */
static int decode_end(struct client *client, struct nlmsghdr *message)
{
	int header = message->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	struct nlattr *complaint = nlmsg_find_attr(message, header, NLMSGERR_ATTR_MSG);

	if (complaint)
		client->complaint = text("%s", nla_get_string(complaint));
	return *(int *)nlmsg_data(message);
}

/* Not nl_recvmsgs(), which loses both errno and the extack message. */
static int receive(struct client *client, int flags)
{
	static union {
		struct nlmsghdr first;
		char bytes[1 << 16];
	} buffer;
	int left = recv(nl_socket_get_fd(client->socket), &buffer, sizeof(buffer), flags);
	struct nlmsghdr *message = &buffer.first;

	if (left < 0)
		return -errno;
	for (; nlmsg_ok(message, left); message = nlmsg_next(message, &left)) {
		if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
			return decode_end(client, message);
		decode_row(client, message);
	}
	return MORE;
}

int client_answer(struct client *client)
{
	int result;

	do
		result = receive(client, 0);
	while (result == MORE);
	return result;
}

int client_call(struct client *client, struct nl_msg *request)
{
	client_send(client, request);
	return client_answer(client);
}

int client_command(struct client *client, int command)
{
	return client_call(client, client_request(client, command));
}

/* Takes what has arrived, without waiting for more. */
int client_take_exits(struct client *client)
{
	int result;

	do
		result = receive(client, MSG_DONTWAIT);
	while (result == MORE);
	return result == -EAGAIN ? 0 : result;
}

int client_watch(struct client *client, pid_t root)
{
	struct nl_msg *request = client_request(client, IXSTAT_CMD_SYSCALL_WATCH);

	if (root)
		must(nla_put_u32(request, IXSTAT_A_PID, root));
	return client_call(client, request);
}

static void succeed(const struct client *client, int err, const char *what)
{
	if (err)
		die("cannot %s: %s (%s)", what, strerror(-err), client->complaint);
}

struct rows client_dump(struct client *client, const struct filter *filter)
{
	struct nl_msg *request = client_request(client, IXSTAT_CMD_ROW_GET);

	if (filter->kinds)
		must(nla_put_u32(request, IXSTAT_A_KINDS, filter->kinds));
	if (filter->pid)
		must(nla_put_u32(request, IXSTAT_A_PID, filter->pid));
	if (filter->cgroup)
		must(nla_put_u64(request, IXSTAT_A_CGROUP, filter->cgroup));
	if (filter->since_ns)
		must(nla_put_u64(request, IXSTAT_A_SINCE_NS, filter->since_ns));
	succeed(client, client_call(client, request), "dump");
	return client->rows;
}

void client_subscribe(struct client *client)
{
	succeed(client, client_command(client, IXSTAT_CMD_EXIT_SUBSCRIBE), "subscribe");
}

/* A dump announces every process that is over, ahead of its own rows. */
struct rows client_exits(struct client *client)
{
	let_the_dead_go();
	dump(client, .kinds = KIND_BIT(META));
	return client->exits;
}

int fill_places(int command, uid_t user, struct client **last)
{
	struct client *client;
	int places = 0, err;

	must(seteuid(user));
	for (;; places++) {
		client = client_open();
		err = client_command(client, command);
		if (err)
			break;
		*last = client;
	}
	if (err != -EUSERS || !*client->complaint)
		die("refused with %d, \"%s\"", err, client->complaint);
	client_close(client);
	must(seteuid(ROOT));
	return places;
}
