// SPDX-License-Identifier: GPL-2.0-only
#include <netlink/attr.h>
#include <netlink/genl/genl.h>

#include "lib/intern.h"
#include "source/module.h"

#define COUNTER_SIZE	(NLA_HDRLEN + (int)sizeof(uint64_t))

struct decoded {
	struct meta meta;
	struct row row;
};

/* Where an attribute goes. A string or a histogram may be shorter than its place. */
struct place {
	uint16_t offset, size;
	bool exact;
	bool interned;		/* the place is for a pointer to it */
	uint64_t counter;	/* its bit, if it is one */
};

#define PLACE(member, ...) \
	{ .offset = offsetof(struct decoded, member), sizeof(((struct decoded *)0)->member), __VA_ARGS__ }
#define COUNTER(id, ...) \
	[IXSTAT_A_##id] = PLACE(row.counts.of[IXSTAT_##id], true, .counter = BIT(IXSTAT_##id)),

static const struct place places[IXSTAT_NR_ATTRS] = {
	[IXSTAT_A_TIME_NS] = PLACE(meta.time_ns, true),
	[IXSTAT_A_LOAD_ID] = PLACE(meta.load_id, true),
	[IXSTAT_A_LOAD_NS] = PLACE(meta.load_ns, true),
	[IXSTAT_A_SMALL_BYTES] = PLACE(meta.small_bytes, true),
	[IXSTAT_A_UNTRACKED] = PLACE(meta.untracked, true),
	[IXSTAT_A_OVERFLOWED] = PLACE(meta.overflowed, true),
	[IXSTAT_A_EVICTED] = PLACE(meta.evicted, true),
	[IXSTAT_A_EXPIRED] = PLACE(meta.expired, true),
	[IXSTAT_A_UNTRACKED_BY] = PLACE(meta.untracked_by, true),
	[IXSTAT_A_OVERFLOWED_BY] = PLACE(meta.overflowed_by, true),
	[IXSTAT_A_EVICTED_BY] = PLACE(meta.evicted_by, true),
	[IXSTAT_A_KIND] = PLACE(row.label.kind, true),
	[IXSTAT_A_CPU] = PLACE(row.label.cpu, true),
	[IXSTAT_A_ONLINE] = PLACE(row.label.online, true),
	[IXSTAT_A_TID] = PLACE(row.label.tid, true),
	[IXSTAT_A_PID] = PLACE(row.label.pid, true),
	[IXSTAT_A_SERIAL] = PLACE(row.label.serial, true),
	[IXSTAT_A_UID] = PLACE(row.label.uid, true),
	[IXSTAT_A_EXITED] = PLACE(row.label.exited, true),
	[IXSTAT_A_CGROUP] = PLACE(row.label.cgroup, true),
	[IXSTAT_A_ID] = PLACE(row.label.cgroup, true),
	[IXSTAT_A_ABI] = PLACE(row.label.abi, true),
	[IXSTAT_A_NR] = PLACE(row.label.nr, true),
	[IXSTAT_A_LAT_WAITING] = PLACE(row.label.waiting[WAIT_LAT_NS], true),
	[IXSTAT_A_LCK_WAITING] = PLACE(row.label.waiting[WAIT_LCK_NS], true),
	[IXSTAT_A_IO_WAITING] = PLACE(row.label.waiting[WAIT_IO_NS], true),
	[IXSTAT_A_FLT_WAITING] = PLACE(row.label.waiting[WAIT_FLT_NS], true),
	[IXSTAT_A_IPC_WAITING] = PLACE(row.label.waiting[WAIT_IPC_NS], true),
	[IXSTAT_A_SLP_WAITING] = PLACE(row.label.waiting[WAIT_SLP_NS], true),
	[IXSTAT_A_FLK_WAITING] = PLACE(row.label.waiting[WAIT_FLK_NS], true),
	[IXSTAT_A_WAIT_SINCE_NS] = PLACE(row.label.wait_since_ns, true),
	[IXSTAT_A_PATH] = PLACE(row.label.path, .interned = true),
	[IXSTAT_A_DEV] = PLACE(row.label.dev, .interned = true),
	[IXSTAT_A_FSID] = PLACE(row.label.fsid, true),
	[IXSTAT_A_MOUNTED] = PLACE(row.label.mounted, true),
	[IXSTAT_A_FSTYPE] = PLACE(row.label.fstype, .interned = true),
	[IXSTAT_A_LAYERS] = PLACE(row.label.layers, .interned = true),
	[IXSTAT_A_COMM] = PLACE(row.label.comm, false),
	[IXSTAT_A_READ_SIZES] = PLACE(row.counts.sizes[READ_SIZES], false),
	[IXSTAT_A_WRITE_SIZES] = PLACE(row.counts.sizes[WRITE_SIZES], false),
	[IXSTAT_A_SLEEPS_US] = PLACE(row.counts.sizes[SLEEPS], false),
	IXSTAT_COUNTERS(COUNTER)
};

static bool decode_string(void *place, const char *text, size_t size)
{
	if (!memchr(text, '\0', size))
		return false;
	*(const char **)place = intern_loosely(text);
	return true;
}

static bool decode_attribute(struct decoded *decoded, const struct nlattr *attribute)
{
	unsigned int type = attribute->nla_type & NLA_TYPE_MASK;
	size_t size = attribute->nla_len - NLA_HDRLEN;
	const struct place *place;
	char *to;

	if (type >= IXSTAT_NR_ATTRS || !places[type].size)
		return true;
	place = &places[type];
	to = (char *)decoded + place->offset;
	if (place->interned)
		return decode_string(to, nla_data(attribute), size);
	if (size > place->size || (place->exact && size != place->size))
		return false;
	memcpy(to, attribute + 1, size);
	return true;
}

static bool is_counter(const struct nlattr *attribute)
{
	return attribute->nla_type < IXSTAT_NR_ATTRS && places[attribute->nla_type].counter &&
	       attribute->nla_len == COUNTER_SIZE;
}

/* Most attributes are counters. Calls to nla_ok() and nla_next() would treble their cost. */
static bool decode_attributes(struct decoded *decoded, const char *at, const char *end)
{
	uint64_t measured = 0;

	while (end - at >= NLA_HDRLEN) {
		const struct nlattr *attribute = (const struct nlattr *)at;

		if (end - at >= COUNTER_SIZE && is_counter(attribute)) {
			const struct place *place = &places[attribute->nla_type];

			memcpy((char *)decoded + place->offset, attribute + 1, sizeof(uint64_t));
			measured |= place->counter;
			at += COUNTER_SIZE;
			continue;
		}
		if (attribute->nla_len < NLA_HDRLEN || attribute->nla_len > end - at ||
		    !decode_attribute(decoded, attribute))
			return false;
		at += NLA_ALIGN(attribute->nla_len);
	}
	if (decoded->row.label.kind == IXSTAT_KIND_MOUNT && (measured & BIT(IXSTAT_WAITS)))
		measured |= SLEEPS_BIT;
	decoded->row.counts.measured = measured;
	return at >= end;
}

bool decode_message(struct nlmsghdr *message, struct ledger *ledger, uint64_t since_ns)
{
	struct decoded decoded = { .row.label.kind = IXSTAT_NR_KINDS };

	if (!genlmsg_valid_hdr(message, 0) ||
	    !decode_attributes(&decoded, (const char *)nlmsg_attrdata(message, GENL_HDRLEN),
			       (const char *)message + message->nlmsg_len) ||
	    decoded.row.label.comm[COMM_SIZE - 1])
		return false;

	/* Nothing needs it for other waits, and it would make recordings larger. */
	if (!decoded.row.label.waiting[WAIT_IO_NS] && !decoded.row.label.waiting[WAIT_FLT_NS])
		decoded.row.label.wait_since_ns = 0;
	if (decoded.row.label.kind == IXSTAT_KIND_META)
		ledger_begin(ledger, &decoded.meta, since_ns);
	else if (decoded.row.label.kind < IXSTAT_NR_KINDS)
		ledger_put(ledger, &decoded.row);
	return true;
}
