/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a ledger into samples. It keeps each row as last written in its account's memo. */
#ifndef IXSTAT_RECORD_SAMPLER_H
#define IXSTAT_RECORD_SAMPLER_H

#include "model/ledger.h"
#include "record/sample.h"
#include "record/writer.h"

struct sampler {
	struct buffer buffer;
	struct sample_head head;	/* of the last sample */
	unsigned int since_key;		/* samples since the last key sample, with it */
	uint32_t nr_rows;
	uint64_t next_row;
	unsigned int renamings;
};

/* Call it before each ledger_settle(). Returns as writer_add() does. */
bool sampler_write(struct sampler *sampler, struct writer *writer, const struct sample_head *head,
		   struct ledger *ledger);

/* For a new file. */
static inline void sampler_restart(struct sampler *sampler)
{
	sampler->since_key = 0;
}

void sampler_free(struct sampler *sampler);

#endif
