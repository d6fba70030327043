/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The namer is a process that turns raw stacks into named ones. It reads files that may be
 * hostile, huge or on a hung mount, so the reader of a trace never waits for it until the end,
 * and outlives it. This is the reader's side.
 */
#ifndef IXSTAT_NAMER_H
#define IXSTAT_NAMER_H

#include "lib/buffer.h"

#define NAMER_COMM	"ixstat-namer"
/* How long the end of a run waits for names, in all. */
#define NAMER_WAIT_S	120

struct namer {
	uint64_t memory_bytes;	/* for both sides; set this, and leave the rest zero */
	pid_t pid;		/* it starts with the first input */
	int socket;
	bool has_ended;
	bool was_cut_short;	/* it was ended while it still had work */
	struct buffer input, output;
	size_t sent, taken;
	uint64_t cpu_ns;	/* as last seen */
	unsigned int idle_seconds;
	uint64_t deadline_ns;	/* the first wait sets it */
};

/* Where up to *@size bytes from the module's buffer of stacks can go. Then say how many did. */
uint8_t *namer_room(struct namer *namer, size_t *size);
void namer_fill(struct namer *namer, size_t size);

/* Never waits. Returns whole records for a trace's decoder, which last until the next call. */
const uint8_t *namer_exchange(struct namer *namer, size_t *size);

/* Waits up to a second for it. Returns false once it has ended, or has hung, or NAMER_WAIT_S are over. */
bool namer_wait(struct namer *namer, bool has_all_input);

uint64_t namer_cpu_ns(const struct namer *namer);
void namer_free(struct namer *namer);

#endif
