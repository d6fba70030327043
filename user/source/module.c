// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/family.h>
#include <netlink/genl/genl.h>
#include <string.h>

#include "source/decode.h"
#include "source/module.h"

/* The most that the kernel puts in one part of a dump. */
#define RECEIVE_SIZE	32768

static void check(int result, const char *doing)
{
	if (result < 0)
		errx(EXIT_FAILURE, "cannot %s: %s", doing, nl_geterror(result));
}

void module_explain_absence(void)
{
	errx(EXIT_FAILURE,
	     "module not loaded; as root, run 'insmod ixstat.ko' or 'modprobe ixstat'");
}

static void connect_socket(struct module *module)
{
	module->socket = must(nl_socket_alloc());
	check(genl_connect(module->socket), "open a netlink socket");
	nl_socket_disable_auto_ack(module->socket);
	nl_socket_disable_seq_check(module->socket);
	nl_socket_disable_msg_peek(module->socket);
	nl_socket_set_msg_buf_size(module->socket, RECEIVE_SIZE);
}

/* Lists the families, since asking for a missing one makes the kernel run modprobe. */
static bool find_family(struct module *module)
{
	struct genl_family *family;
	struct nl_cache *families;
	unsigned int version;

	check(genl_ctrl_alloc_cache(module->socket, &families), "list netlink families");
	family = genl_ctrl_search_by_name(families, IXSTAT_FAMILY_NAME);
	nl_cache_free(families);
	if (!family)
		return false;
	module->family = genl_family_get_id(family);
	version = genl_family_get_version(family);
	genl_family_put(family);

	if (version != IXSTAT_VERSION)
		errx(EXIT_FAILURE, "module too %s: it speaks version %u, not %u; update the %s",
		     version < IXSTAT_VERSION ? "old" : "new", version, IXSTAT_VERSION,
		     version < IXSTAT_VERSION ? "module" : "program");
	return true;
}

static void send_request(struct module *module, uint64_t since_ns)
{
	struct nl_msg *request = must(nlmsg_alloc());

	/* A message starts with a page of room, so none of these can fail. */
	genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, (int)module->family, 0, NLM_F_DUMP,
		    IXSTAT_CMD_ROW_GET, IXSTAT_VERSION);
	nla_put_u32(request, IXSTAT_A_KINDS, module->kinds);
	nla_put_u64(request, IXSTAT_A_SINCE_NS, since_ns);
	if (module->pid)
		nla_put_u32(request, IXSTAT_A_PID, module->pid);
	check(nl_send_auto(module->socket, request), "write to the module");
	nlmsg_free(request);
}

/* Returns the dump's errno. nl_recvmsgs() would copy each message, and lose that. */
static int dump(struct module *module, struct ledger *ledger)
{
	uint64_t since_ns = ledger_since(ledger);
	int error = -1;

	send_request(module, since_ns);
	while (error < 0) {
		struct sockaddr_nl sender;
		struct nlmsghdr *message;
		unsigned char *part;
		int left = nl_recv(module->socket, &sender, &part, NULL);

		check(left, "read from the module");
		for (message = (void *)part; !sender.nl_pid && nlmsg_ok(message, left);
		     message = nlmsg_next(message, &left)) {
			if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
				error = -*(int *)nlmsg_data(message);
			else if (!decode_message(message, ledger, since_ns))
				errx(EXIT_FAILURE, "the module sent a damaged message");
		}
		free(part);
	}
	return error;
}

bool module_read(struct module *module, struct ledger *ledger)
{
	int error = ENOENT;

	if (!module->socket)
		connect_socket(module);
	if (module->family)
		error = dump(module, ledger);
	/* Each load gets a new family number. */
	if (error == ENOENT && find_family(module))
		error = dump(module, ledger);

	/* The second is what a dump gets while the module is on its way out. */
	if (error == ENOENT || error == EPROTONOSUPPORT) {
		module->family = 0;
		return false;
	}
	if (error == EPERM)
		errx(EXIT_FAILURE,
		     "not permitted: the module has unprivileged=0; run as root or with CAP_PERFMON");
	if (error)
		errx(EXIT_FAILURE, "cannot read from the module: %s", strerror(error));
	return true;
}

void module_close(struct module *module)
{
	nl_socket_free(module->socket);
}
