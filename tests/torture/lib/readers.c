// SPDX-License-Identifier: GPL-2.0-only
/* Readers that come and go, as root and as a user. What they get must parse. */
#include <errno.h>
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "lib/cgroup.h"
#include "lib/device.h"
#include "lib/storm.h"
#include "lib/work.h"

static struct client *client_if_loaded(void)
{
	struct client *client = resize(NULL, sizeof(*client));

	*client = (struct client){ .socket = nl_socket_alloc() };
	if (!client->socket || genl_connect(client->socket))
		die("cannot open a netlink socket");
	client->family = genl_ctrl_resolve(client->socket, IXSTAT_FAMILY_NAME);
	if (client->family >= 0)
		return client;
	client_close(client);
	return NULL;
}

void allow_error(int err)
{
	static const int allowed[] = { 0, ENOENT, ENODEV, ENXIO, EPERM, ENOMEM, ENOBUFS, EUSERS,
				       EPROTONOSUPPORT };

	for (size_t i = 0; i < sizeof(allowed) / sizeof(*allowed); i++)
		if (err == -allowed[i])
			return;
	die("a reader failed: %s", strerror(-err));
}

/* The opener is the one who is judged. */
static void open_as(long round)
{
	storm_give_way();
	must(seteuid(round % 2 ? ALICE : ROOT));
}

static void read_device(long round, int windows)
{
	static char content[1 << 18];
	long length = 0, got = 1;
	int fd;

	open_as(round);
	fd = open(DEVICE, O_RDONLY);
	allow_error(fd < 0 ? -errno : 0);
	must(seteuid(ROOT));
	if (fd < 0)
		return;
	while (got > 0 && windows--) {
		got = read(fd, content + length, sizeof(content) - 1 - length);
		allow_error(got < 0 ? -errno : 0);
		length += got > 0 ? got : 0;
	}
	close(fd);
	/* A read is short if a fault on the buffer finds no memory. */
	while (length && content[length - 1] != '\n')
		length--;
	content[length] = 0;
	if (length)
		rows_free(device_parse(content));
}

static void device_reads(long round)
{
	read_device(round, 1 + round / 2 % 6);
}

static void with_client(long round, int (*use)(struct client *client, long round))
{
	struct client *client;

	open_as(round);
	client = client_if_loaded();
	must(seteuid(ROOT));
	if (!client)
		return;
	allow_error(use(client, round / 2));
	rows_free(client->rows);
	rows_free(client->exits);
	client_close(client);
}

static int dump_kinds(struct client *client, unsigned int kinds, bool abandon)
{
	struct nl_msg *request = client_request(client, IXSTAT_CMD_ROW_GET);

	must(nla_put_u32(request, IXSTAT_A_KINDS, kinds));
	client_send(client, request);
	return abandon ? 0 : client_answer(client);
}

/* The tasks and processes of a long storm are too many to read to the end each time. */
static int dump_or_abandon(struct client *client, long round)
{
	if (round % 2)
		return dump_kinds(client, ~0U, true);
	return dump_kinds(client, KIND_BIT(CPU) | KIND_BIT(CGROUP) | KIND_BIT(MOUNT), false);
}

static void dumps(long round)
{
	with_client(round, dump_or_abandon);
}

static int take_exits(struct client *client, long round)
{
	int err = client_command(client, IXSTAT_CMD_EXIT_SUBSCRIBE);

	usleep(50000);
	err = err ?: client_take_exits(client);
	return err || round % 2 ? err : client_command(client, IXSTAT_CMD_EXIT_UNSUBSCRIBE);
}

static void subscriptions(long round)
{
	with_client(round, take_exits);
}

static int watch_calls(struct client *client, long round)
{
	int err = client_watch(client, round & 2 ? getppid() : 0);

	/* Without the system call hooks there is nothing to watch with. */
	if (err == -EOPNOTSUPP)
		return 0;
	usleep(50000);
	err = err ?: dump_kinds(client, KIND_BIT(SYSCALL), false);
	rows_free(client->rows);
	client->rows = (struct rows){};
	return err || round % 2 ? err : client_command(client, IXSTAT_CMD_SYSCALL_UNWATCH);
}

static void watches(long round)
{
	with_client(round, watch_calls);
}

#define FROZEN_CGROUP	STORM_CGROUP "/frozen"

/* A reader that is starved, throttled or frozen in the middle of its work, and then killed. */
static void hindered_readers(long round)
{
	static activity * const uses[] = { device_reads, dumps, subscriptions, watches };
	pid_t pid;

	in_child(pid)
		for (long i = 0;; i++)
			uses[round % 4](i);
	if (round % 3 == 0)
		must(sched_setscheduler(pid, SCHED_IDLE, &(struct sched_param){}));
	else
		cgroup_enter(round % 3 == 1 ? QUOTA_CGROUP : FROZEN_CGROUP, pid);
	usleep(100000);
	if (round % 3 == 2)
		write_file(cgroup_directory(FROZEN_CGROUP "/cgroup.freeze"), "1");
	usleep(200000);
	end_by(pid, SIGKILL);
	if (round % 3 == 2)
		cgroup_remove(FROZEN_CGROUP);
}

activity *const readers[] = {
	hindered_readers,
	device_reads,
	dumps,
	subscriptions,
	watches,
	NULL
};
