// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/family.h>
#include <netlink/genl/genl.h>
#include <poll.h>

#include "lib/intern.h"
#include "lib/text.h"
#include "source/module.h"

/* The most that the kernel puts in one part of a dump. */
#define RECEIVE_SIZE	32768

/* In place of an errno, once fail() has been told the cause. */
#define FAILED		(-1)

static bool check(int result, const char *doing)
{
	return result >= 0 || fail("cannot %s: %s", doing, nl_geterror(result));
}

bool module_fail_absent(void)
{
	return fail("module not loaded; as root, run 'insmod ixstat.ko' or 'modprobe ixstat'");
}

uint64_t module_parameter(const char *name, uint64_t otherwise)
{
	char *text = line_after(intern_printf(MODULE_PARAMETERS "%s", name), "");
	uint64_t value = !text ? otherwise : *text == 'Y' ? 1 : strtoull(text, NULL, 10);

	free(text);
	return value;
}

static void disconnect(struct module *module)
{
	nl_socket_free(module->socket);
	module->socket = NULL;
	module->family = 0;
	module->watching = false;
}

static bool connect_socket(struct module *module)
{
	module->socket = must(nl_socket_alloc());
	nl_socket_disable_auto_ack(module->socket);
	nl_socket_disable_seq_check(module->socket);
	nl_socket_disable_msg_peek(module->socket);
	nl_socket_set_msg_buf_size(module->socket, RECEIVE_SIZE);
	return check(genl_connect(module->socket), "open a netlink socket");
}

/*
 * Returns 0, ENOENT or FAILED. It lists all families, because asking for a
 * missing one makes the kernel run modprobe.
 */
static int find_family(struct module *module)
{
	struct genl_family *family;
	struct nl_cache *families;
	unsigned int id, version;

	disconnect(module);
	if (!connect_socket(module) ||
	    !check(genl_ctrl_alloc_cache(module->socket, &families), "list netlink families"))
		return FAILED;
	family = genl_ctrl_search_by_name(families, IXSTAT_FAMILY_NAME);
	nl_cache_free(families);
	if (!family)
		return ENOENT;
	id = genl_family_get_id(family);
	version = genl_family_get_version(family);
	genl_family_put(family);

	if (version != IXSTAT_VERSION) {
		fail("module too %s: it speaks version %u, not %u; update the %s",
		     version < IXSTAT_VERSION ? "old" : "new", version, IXSTAT_VERSION,
		     version < IXSTAT_VERSION ? "module" : "program");
		return FAILED;
	}
	module->family = id;
	module->keep_ns = NS_PER_SECOND * min_u64(module_parameter("keep_process_secs", 60),
						  module_parameter("keep_cgroup_secs", 600));
	return 0;
}

/* A message starts with a page of room, so adding a few attributes cannot fail. */
static struct nl_msg *new_request(const struct module *module, enum ixstat_command command,
				  int flags)
{
	struct nl_msg *request = must(nlmsg_alloc());

	genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, (int)module->family, 0, flags, command,
		    IXSTAT_VERSION);
	return request;
}

/* The rest of a failed answer must not be taken for the next answer. */
static int discard_answer(const struct module *module)
{
	while (recv(nl_socket_get_fd(module->socket), NULL, 0, MSG_DONTWAIT) >= 0)
		;
	return FAILED;
}

/* Returns the answer's errno, or FAILED. nl_recvmsgs() would copy each message and hide the errno. */
static int exchange(struct module *module, struct nl_msg *request,
		    bool (*take)(struct nlmsghdr *message, void *context), void *context)
{
	bool ok = check(nl_send_auto(module->socket, request), "write to the module"), done = false;
	int error = 0;

	nlmsg_free(request);
	while (ok && !done) {
		struct sockaddr_nl sender = {};
		struct nlmsghdr *message;
		unsigned char *part = NULL;
		int left = nl_recv(module->socket, &sender, &part, NULL);

		ok = check(left, "read from the module");
		for (message = (void *)part; ok && !sender.nl_pid && nlmsg_ok(message, left);
		     message = nlmsg_next(message, &left)) {
			done = message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR;
			if (done)
				error = -*(int *)nlmsg_data(message);
			else if (!take(message, context))
				ok = fail("the module sent a damaged message");
		}
		free(part);
	}
	return ok ? error : discard_answer(module);
}

struct row_request {
	struct ledger *ledger;
	uint64_t since_ns;
};

static bool take_row(struct nlmsghdr *message, void *context)
{
	const struct row_request *request = context;

	return decode_message(message, request->ledger, request->since_ns);
}

static int ask(struct module *module, struct nl_msg *request, struct ledger *ledger,
	       uint64_t since_ns)
{
	return exchange(module, request, take_row, &(struct row_request){ ledger, since_ns });
}

static bool take_mount(struct nlmsghdr *message, void *context)
{
	struct nlattr *id = nlmsg_find_attr(message, GENL_HDRLEN, IXSTAT_A_MOUNT_ID);
	struct nlattr *serial = nlmsg_find_attr(message, GENL_HDRLEN, IXSTAT_A_SERIAL);
	struct mount_serials *serials = context;

	if (!id || !serial || nla_len(id) != sizeof(uint32_t))
		return false;
	*map_at(&serials->by_id, nla_get_u32(id)) = nla_get_u64(serial);
	return true;
}

bool module_list_mounts(struct module *module, int file, struct mount_serials *serials)
{
	struct nl_msg *request;

	if (!module->socket)
		find_family(module);
	if (!module->family)
		return false;
	request = new_request(module, IXSTAT_CMD_MOUNT_GET, NLM_F_DUMP);
	nla_put_u32(request, IXSTAT_A_FD, file);
	return !exchange(module, request, take_mount, serials);
}

/* Whether our own mounts have changed since the last call. */
static bool mounts_have_changed(struct module *module)
{
	if (!module->mountinfo)
		module->mountinfo = fopen("/proc/self/mountinfo", "re");
	return module->mountinfo &&
	       poll(&(struct pollfd){ .fd = fileno(module->mountinfo), .events = POLLPRI }, 1, 0) > 0;
}

static int dump(struct module *module, struct ledger *ledger)
{
	struct nl_msg *request = new_request(module, IXSTAT_CMD_ROW_GET, NLM_F_DUMP);
	uint64_t since_ns = module->whole ? 0 : ledger_since(ledger);
	uint32_t kinds = module->kinds;

	/* Only cgroup rows say which job the others belong to. */
	if (kinds & (BIT(IXSTAT_KIND_TASK) | BIT(IXSTAT_KIND_PROCESS) | BIT(IXSTAT_KIND_MOUNT)))
		kinds |= BIT(IXSTAT_KIND_CGROUP);
	nla_put_u32(request, IXSTAT_A_KINDS, kinds);
	nla_put_u64(request, IXSTAT_A_SINCE_NS, since_ns);
	if (module->pid && !(kinds & BIT(IXSTAT_KIND_SYSCALL)))
		nla_put_u32(request, IXSTAT_A_PID, module->pid);
	return ask(module, request, ledger, since_ns);
}

static const char *explain_refusal(const struct module *module, int error)
{
	if (error == ESRCH)
		return intern_printf("there is no process %u that you may watch", module->pid);
	if (error == EUSERS)
		return "too many are watching system calls; end another --by syscall";
	if (error == EOPNOTSUPP)
		return "cannot watch system calls: load the module without syscalls=0";
	return NULL;
}

static int start_watch(struct module *module, struct ledger *ledger)
{
	struct nl_msg *request = new_request(module, IXSTAT_CMD_SYSCALL_WATCH, NLM_F_ACK);
	int error;

	if (module->pid)
		nla_put_u32(request, IXSTAT_A_PID, module->pid);
	error = ask(module, request, ledger, 0);
	module->refusal = explain_refusal(module, error);
	if (module->refusal) {
		fail("%s", module->refusal);
		return module->watch_is_optional ? 0 : FAILED;
	}
	module->watching = !error;
	module->watched_pid = module->pid;
	ledger_restart(ledger, IXSTAT_KIND_SYSCALL);
	return error;
}

static int refresh(struct module *module, struct ledger *ledger)
{
	bool watch = module->kinds & BIT(IXSTAT_KIND_SYSCALL);
	int error = 0;

	if (module->watching && (!watch || module->watched_pid != module->pid)) {
		ask(module, new_request(module, IXSTAT_CMD_SYSCALL_UNWATCH, NLM_F_ACK), ledger, 0);
		module->watching = false;
	}
	if (watch && !module->watching)
		error = start_watch(module, ledger);
	error = error ?: dump(module, ledger);

	if (!error && map_count(&ledger->names.filesystems) && mounts_have_changed(module))
		mounts_update(&ledger->names, "/proc", module);
	/* A second dump shows whether a device number was reused during the search. */
	if (!error && mounts_find(&ledger->names, "/proc", module)) {
		error = dump(module, ledger);
		names_confirm(&ledger->names);
	}
	return error;
}

bool module_read(struct module *module, struct ledger *ledger)
{
	int error = module->family ? refresh(module, ledger) : ENOENT;

	/* Each load gets a new family number. */
	if (error == ENOENT)
		error = find_family(module) ?: refresh(module, ledger);
	/* A dump gets EPROTONOSUPPORT while the module is being unloaded. */
	module->failed = error && error != ENOENT && error != EPROTONOSUPPORT;
	if (!error)
		return true;
	/* After EBUSY the socket is stuck in an old dump. Other failures need not end its watch. */
	if (!module->failed || error == EBUSY)
		disconnect(module);
	if (!module->failed)
		return module_fail_absent();
	if (error == EPERM)
		return fail("not permitted: the module has unprivileged=0; run as root or with CAP_PERFMON");
	return error == FAILED ? false : fail("cannot read from the module: %s", strerror(error));
}

void module_close(struct module *module)
{
	disconnect(module);
	if (module->mountinfo)
		fclose(module->mountinfo);
}
