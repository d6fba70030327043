/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXSTAT_UNWINDER_H
#define IXSTAT_UNWINDER_H

#include <stdint.h>

/*
 * The work of the namer. It reads the module's records of stacks from @socket, and answers with
 * named stacks until they end. This takes over the process. It needs load_elfutils().
 */
void unwinder_serve(int socket, uint64_t memory_bytes);

#endif
