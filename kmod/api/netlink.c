// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family: a message for each row, an attribute for each field. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "api/mountinfo.h"
#include "api/netlink.h"
#include "api/snapshot.h"
#include "api/subscribers.h"
#include "compat/compat.h"
#include "lib/reserve.h"

/* Bounds on one message, without a path and with the longest. */
#define MAX_PROCESS_SIZE \
	(IXSTAT_NR_ATTRS * (2 * NLA_HDRLEN + sizeof(u64)) + 2 * IXSTAT_SIZE_BINS * sizeof(u64))
#define MAX_ROW_SIZE	SZ_8K
static_assert(MAX_PROCESS_SIZE + PATH_MAX < MAX_ROW_SIZE);

#define IXS_TYPE_PAD	NLA_UNSPEC
#define IXS_TYPE_U32	NLA_U32
#define IXS_TYPE_U64	NLA_U64
#define IXS_TYPE_STRING	NLA_NUL_STRING
#define IXS_TYPE_BINARY	NLA_BINARY
#define FIELD_TYPE(id, key, type) [IXSTAT_A_##id] = IXS_TYPE_##type,

static const u8 field_types[IXSTAT_NR_ATTRS] = { IXSTAT_FIELDS(FIELD_TYPE) };

static struct genl_family family;

struct encoder {
	struct ixs_sink sink;
	struct sk_buff *skb;
	u32 portid, seq;
	int flags;
	u8 command;
	void *header;
	bool full;
};

static struct encoder *encoder_of(struct ixs_sink *sink)
{
	return container_of(sink, struct encoder, sink);
}

static void put_number(struct ixs_sink *sink, enum ixstat_attr attr, u64 value)
{
	struct encoder *encoder = encoder_of(sink);

	if (field_types[attr] == NLA_U32)
		encoder->full = encoder->full || nla_put_u32(encoder->skb, attr, value);
	else
		encoder->full = encoder->full ||
				nla_put_u64_64bit(encoder->skb, attr, value, IXSTAT_A_PAD);
}

struct counter_attribute {
	struct nlattr header;
	u64 value;
} __packed;

/* As nla_put_u64_64bit() would, which costs several times as much. */
static void put_counters(struct ixs_sink *sink, const u8 *attrs, const u64 *values, unsigned int n)
{
	struct encoder *encoder = encoder_of(sink);
	struct counter_attribute *to;
	unsigned int i;

	static_assert(IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS), "needs no padding");
	encoder->full = encoder->full || skb_tailroom(encoder->skb) < n * sizeof(*to);
	if (encoder->full)
		return;
	to = skb_put(encoder->skb, n * sizeof(*to));
	for (i = 0; i < n; i++) {
		to[i].header = (struct nlattr){ .nla_len = sizeof(*to), .nla_type = attrs[i] };
		to[i].value = values[i];
	}
}

static void put_text(struct ixs_sink *sink, enum ixstat_attr attr, const char *text)
{
	struct encoder *encoder = encoder_of(sink);

	encoder->full = encoder->full || nla_put_string(encoder->skb, attr, text);
}

static void put_sizes(struct ixs_sink *sink, enum ixstat_attr attr, const u64 *bins,
		      unsigned int nr_bins)
{
	struct encoder *encoder = encoder_of(sink);

	encoder->full = encoder->full ||
			nla_put_64bit(encoder->skb, attr, nr_bins * sizeof(*bins), bins, IXSTAT_A_PAD);
}

static void begin_header(struct encoder *encoder)
{
	encoder->header = genlmsg_put(encoder->skb, encoder->portid, encoder->seq, &family,
				      encoder->flags, encoder->command);
	encoder->full = !encoder->header;
}

static void begin_message(struct ixs_sink *sink, enum ixstat_kind kind)
{
	begin_header(encoder_of(sink));
	put_number(sink, IXSTAT_A_KIND, kind);
}

static bool end_message(struct ixs_sink *sink)
{
	struct encoder *encoder = encoder_of(sink);

	if (encoder->full)
		genlmsg_cancel(encoder->skb, encoder->header);
	else
		genlmsg_end(encoder->skb, encoder->header);
	return !encoder->full;
}

static const struct ixs_sink message_sink = {
	.begin = begin_message,
	.number = put_number,
	.counters = put_counters,
	.text = put_text,
	.sizes = put_sizes,
	.end = end_message,
};

static struct sk_buff *encode_exit(const struct ixs_row *process, const struct ixs_reader *reader)
{
	struct encoder encoder = {
		.sink = message_sink,
		.skb = genlmsg_new(MAX_PROCESS_SIZE, IXS_GFP),
		.command = IXSTAT_CMD_EXIT_NTF,
	};

	if (encoder.skb)
		ixs_process_write(process, reader, &encoder.sink);
	return encoder.skb;
}

static int refuse(struct netlink_ext_ack *extack, int err)
{
	if (err == -EPERM)
		NL_SET_ERR_MSG(extack, "needs CAP_PERFMON, as the module has unprivileged=0");
	return err;
}

/* Only while the request is being sent, which keeps the socket's file open. */
static int get_reader(struct ixs_reader *reader, struct sk_buff *request)
{
	struct socket *socket = NETLINK_CB(request).sk->sk_socket;

	/* A load that fails frees the module, whoever holds it. */
	if (THIS_MODULE->state == MODULE_STATE_COMING)
		return -ENOENT;
	if (!socket || !socket->file)
		return -EOPNOTSUPP;
	ixs_reader_get(reader, socket->file);
	return 0;
}

static const struct nla_policy row_get_policy[] = {
	[IXSTAT_A_KINDS] = NLA_POLICY_MIN(NLA_U32, 1),
	[IXSTAT_A_PID] = NLA_POLICY_MIN(NLA_U32, 1),
	[IXSTAT_A_CGROUP] = NLA_POLICY_MIN(NLA_U64, 1),
	[IXSTAT_A_SINCE_NS] = { .type = NLA_U64 },
};

static struct ixs_snapshot **snapshot_of(struct netlink_callback *dump)
{
	return (struct ixs_snapshot **)dump->ctx;
}

static int row_get_start(struct netlink_callback *dump)
{
	struct nlattr **attrs = genl_info_dump(dump)->attrs;
	struct ixs_snapshot *snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL_ACCOUNT);
	int err;

	if (!snapshot)
		return -ENOMEM;
	err = get_reader(&snapshot->reader, dump->skb);
	if (err) {
		kfree(snapshot);
		return err;
	}
	if (attrs[IXSTAT_A_KINDS])
		snapshot->filter.kinds = nla_get_u32(attrs[IXSTAT_A_KINDS]);
	if (attrs[IXSTAT_A_PID])
		snapshot->filter.pid = nla_get_u32(attrs[IXSTAT_A_PID]);
	if (attrs[IXSTAT_A_CGROUP])
		snapshot->filter.cgroup = nla_get_u64(attrs[IXSTAT_A_CGROUP]);
	if (attrs[IXSTAT_A_SINCE_NS])
		snapshot->filter.since_ns = nla_get_u64(attrs[IXSTAT_A_SINCE_NS]);
	snapshot->socket = NETLINK_CB(dump->skb).sk;
	*snapshot_of(dump) = snapshot;
	dump->min_dump_alloc = MAX_ROW_SIZE;
	return 0;
}

static struct encoder dump_encoder(struct sk_buff *skb, struct netlink_callback *dump, u8 command)
{
	return (struct encoder){
		.sink = message_sink,
		.skb = skb,
		.portid = NETLINK_CB(dump->skb).portid,
		.seq = dump->nlh->nlmsg_seq,
		.flags = NLM_F_MULTI,
		.command = command,
	};
}

static int row_get_dump(struct sk_buff *skb, struct netlink_callback *dump)
{
	struct ixs_snapshot *snapshot = *snapshot_of(dump);
	struct encoder encoder = dump_encoder(skb, dump, IXSTAT_CMD_ROW_GET);
	bool first = snapshot->kind == IXSTAT_KIND_META;
	int err = ixs_snapshot_stream(snapshot, &encoder.sink);

	if (err)
		return refuse(dump->extack, err);
	/* An exit is announced before any dump that shows it. */
	if (first)
		ixs_subscribers_flush(snapshot->socket);
	return ixs_snapshot_done(snapshot) ? 0 : skb->len;
}

static int row_get_done(struct netlink_callback *dump)
{
	struct ixs_snapshot *snapshot = *snapshot_of(dump);

	ixs_snapshot_rewind(snapshot);
	ixs_reader_put(&snapshot->reader);
	kfree(snapshot);
	return 0;
}

static const struct nla_policy mount_get_policy[] = {
	[IXSTAT_A_FD] = { .type = NLA_U32 },
};

struct mount_dump {
	struct ixs_reader reader;
	loff_t position;
	int fd;
};

static int mount_get_start(struct netlink_callback *dump)
{
	struct nlattr **attrs = genl_info_dump(dump)->attrs;
	struct mount_dump *state = (struct mount_dump *)dump->ctx;

	BUILD_BUG_ON(sizeof(*state) > sizeof(dump->ctx));
	state->position = 0;
	state->fd = attrs[IXSTAT_A_FD] ? nla_get_u32(attrs[IXSTAT_A_FD]) : -1;
	return get_reader(&state->reader, dump->skb);
}

static int mount_get_done(struct netlink_callback *dump)
{
	ixs_reader_put(&((struct mount_dump *)dump->ctx)->reader);
	return 0;
}

static bool put_mount(void *context, u32 mount_id, u64 serial)
{
	struct encoder *encoder = context;

	begin_header(encoder);
	put_number(&encoder->sink, IXSTAT_A_MOUNT_ID, mount_id);
	put_number(&encoder->sink, IXSTAT_A_SERIAL, serial);
	return end_message(&encoder->sink);
}

static int mount_get_dump(struct sk_buff *skb, struct netlink_callback *dump)
{
	struct mount_dump *state = (struct mount_dump *)dump->ctx;
	struct encoder encoder = dump_encoder(skb, dump, IXSTAT_CMD_MOUNT_GET);
	int result;

	if (!ixs_reader_admitted(&state->reader))
		return refuse(dump->extack, -EPERM);
	result = ixs_mountinfo_list(&state->reader, state->fd, &state->position, put_mount, &encoder);
	if (result == -EACCES)
		NL_SET_ERR_MSG(dump->extack, "needs CAP_PERFMON, as the process is another user's");
	if (result == -EBADF || result == -EINVAL)
		NL_SET_ERR_MSG(dump->extack, "fd must be an open /proc/PID/mountinfo");
	return result > 0 ? skb->len : result;
}

static const struct nla_policy watch_policy[] = {
	[IXSTAT_A_PID] = NLA_POLICY_MIN(NLA_U32, 1),
};

static int subscribe(struct sk_buff *request, struct genl_info *info)
{
	struct ixs_subscription wanted = {
		.sk = NETLINK_CB(request).sk,
		.portid = info->snd_portid,
		.to_syscalls = info->genlhdr->cmd == IXSTAT_CMD_SYSCALL_WATCH,
		.encode_exit = encode_exit,
	};
	struct ixs_reader reader;
	int err = get_reader(&reader, request);

	if (err)
		return err;
	if (wanted.to_syscalls && info->attrs[IXSTAT_A_PID])
		wanted.root = nla_get_u32(info->attrs[IXSTAT_A_PID]);
	err = ixs_reader_admitted(&reader) ? ixs_subscribe(&wanted, &reader) : -EPERM;
	if (err)
		ixs_reader_put(&reader);
	if (err == -EALREADY)
		GENL_SET_ERR_MSG(info, "this socket is subscribed already");
	if (err == -EUSERS)
		GENL_SET_ERR_MSG(info, "too many subscribers");
	if (err == -ESRCH)
		GENL_SET_ERR_MSG(info, "no such process");
	if (err == -EOPNOTSUPP)
		GENL_SET_ERR_MSG(info, "the module has syscalls=0");
	return refuse(info->extack, err);
}

static int unsubscribe(struct sk_buff *request, struct genl_info *info)
{
	struct ixs_subscription unwanted = {
		.sk = NETLINK_CB(request).sk,
		.to_syscalls = info->genlhdr->cmd == IXSTAT_CMD_SYSCALL_UNWATCH,
	};
	int err = ixs_unsubscribe(&unwanted);

	if (err == -ENOENT)
		GENL_SET_ERR_MSG(info, "this socket is not subscribed");
	return err;
}

/*
 * A request waits for the worker, and then for a CPU. An unload would wait for it with
 * all of generic netlink locked, so make the unload fail instead, as it does for a dump.
 */
static int serve_request(struct sk_buff *request, struct genl_info *info)
{
	u8 command = info->genlhdr->cmd;
	int err;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;
	if (command == IXSTAT_CMD_EXIT_SUBSCRIBE || command == IXSTAT_CMD_SYSCALL_WATCH)
		err = subscribe(request, info);
	else
		err = unsubscribe(request, info);
	module_put(THIS_MODULE);
	return err;
}

/* Accepts no attribute. Without a policy, older kernels would accept any. */
static const struct nla_policy empty_policy[2];

static const struct genl_ops operations[] = {
	{
		.cmd = IXSTAT_CMD_ROW_GET,
		.start = row_get_start,
		.dumpit = row_get_dump,
		.done = row_get_done,
		.policy = row_get_policy,
		.maxattr = ARRAY_SIZE(row_get_policy) - 1,
	}, {
		.cmd = IXSTAT_CMD_EXIT_SUBSCRIBE,
		.doit = serve_request,
		.policy = empty_policy,
		.maxattr = ARRAY_SIZE(empty_policy) - 1,
	}, {
		.cmd = IXSTAT_CMD_EXIT_UNSUBSCRIBE,
		.doit = serve_request,
		.policy = empty_policy,
		.maxattr = ARRAY_SIZE(empty_policy) - 1,
	}, {
		.cmd = IXSTAT_CMD_SYSCALL_WATCH,
		.doit = serve_request,
		.policy = watch_policy,
		.maxattr = ARRAY_SIZE(watch_policy) - 1,
	}, {
		.cmd = IXSTAT_CMD_SYSCALL_UNWATCH,
		.doit = serve_request,
		.policy = empty_policy,
		.maxattr = ARRAY_SIZE(empty_policy) - 1,
	}, {
		.cmd = IXSTAT_CMD_MOUNT_GET,
		.start = mount_get_start,
		.dumpit = mount_get_dump,
		.done = mount_get_done,
		.policy = mount_get_policy,
		.maxattr = ARRAY_SIZE(mount_get_policy) - 1,
	},
};

static struct genl_family family __ro_after_init = {
	.name = IXSTAT_FAMILY_NAME,
	.version = IXSTAT_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int ixs_netlink_register(void)
{
	return genl_register_family(&family);
}

void ixs_netlink_unregister(void)
{
	genl_unregister_family(&family);
	ixs_subscribers_free();
}
