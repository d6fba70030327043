// SPDX-License-Identifier: GPL-2.0-only
/* Netlink messages, whole, newer and damaged. */
#include <netlink/genl/genl.h>

#include "fake/snapshot.h"
#include "harness.h"
#include "source/module.h"

FIXTURE(decode) {
	struct ledger ledger;
	struct nl_msg *message;
};

static bool decode(struct nl_msg *message, struct ledger *ledger)
{
	return decode_message(nlmsg_hdr(message), ledger, 0);
}

FIXTURE_SETUP(decode)
{
	static const uint64_t bins[] = { 0, 4, 0, 2 };

	self->message = nlmsg_alloc();
	genlmsg_put(self->message, 0, 0, 30, 0, 0, IXSTAT_CMD_ROW_GET, IXSTAT_VERSION);
	nla_put_u32(self->message, IXSTAT_A_KIND, IXSTAT_KIND_PROCESS);
	nla_put_u32(self->message, IXSTAT_A_PID, 42);
	nla_put_u64(self->message, IXSTAT_A_SERIAL, 7);
	nla_put_string(self->message, IXSTAT_A_COMM, "solver");
	nla_put_string(self->message, IXSTAT_A_PATH, "/job");
	nla_put_u64(self->message, IXSTAT_A_CSW, 1ULL << 40);
	nla_put_u64(self->message, IXSTAT_A_READS, 6);
	nla_put(self->message, IXSTAT_A_READ_SIZES, sizeof(bins), bins);
}

FIXTURE_TEARDOWN(decode)
{
	nlmsg_free(self->message);
	ledger_free(&self->ledger);
}

TEST_F(decode, a_row_with_attributes_from_the_future)
{
	nla_put_u32(self->message, IXSTAT_A_CSW - 1, 1);
	nla_put_u64(self->message, IXSTAT_NR_ATTRS, 1);
	ASSERT_TRUE(decode(self->message, &self->ledger));
	EXPECT_STREQ("solver,1099511627776,-,6,\"1:4,4:2\"\n",
		     strstr(printed(&self->ledger, PERIOD_INTERVAL,
				    "-p 42 --csv -o comm,csw,xcal,reads,read_sizes"), "solver"));
}

TEST_F(decode, a_kind_from_the_future)
{
	nla_put_u32(self->message, IXSTAT_A_KIND, IXSTAT_NR_KINDS);
	EXPECT_TRUE(decode(self->message, &self->ledger));
	EXPECT_EQ(0, self->ledger.accounts.length);
}

TEST_F(decode, a_short_counter)
{
	nla_put_u32(self->message, IXSTAT_A_XCAL, 1);
	EXPECT_FALSE(decode(self->message, &self->ledger));
}

TEST_F(decode, a_name_without_an_end)
{
	nla_put(self->message, IXSTAT_A_COMM, COMM_SIZE, "0123456789abcdef");
	EXPECT_FALSE(decode(self->message, &self->ledger));
}

TEST_F(decode, a_path_without_an_end)
{
	nla_put(self->message, IXSTAT_A_PATH, 4, "/job");
	EXPECT_FALSE(decode(self->message, &self->ledger));
}

/* The sanitizers check this one too: each copy has no byte to spare. */
TEST_F(decode, any_damage)
{
	const struct nlmsghdr *whole = nlmsg_hdr(self->message);
	int verdicts[2] = {};

	for (int round = 0; round < 20000; round++) {
		size_t length = whole->nlmsg_len - any_number() % (whole->nlmsg_len - NLMSG_HDRLEN);
		struct nlmsghdr *copy = memcpy(must(malloc(length)), whole, length);

		((unsigned char *)copy)[any_number() % length] = any_number();
		copy->nlmsg_len = length;
		verdicts[decode_message(copy, &self->ledger, 0)]++;
		free(copy);
	}
	EXPECT_LT(1000, verdicts[false]);
	EXPECT_LT(1000, verdicts[true]);
}
