/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the module's netlink messages into ledger accounts. */
#ifndef IXSTAT_DECODE_H
#define IXSTAT_DECODE_H

#include <linux/netlink.h>

#include "model/ledger.h"

/*
 * Decodes one message of a dump that was asked for with @since_ns. Kinds and
 * attributes from a newer module are skipped. Returns false if it is damaged.
 */
bool decode_message(struct nlmsghdr *message, struct ledger *ledger, uint64_t since_ns);

#endif
