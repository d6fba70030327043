/* SPDX-License-Identifier: GPL-2.0-only */
/* A user with subordinate ids can run as thousands of uids, which must share that user's quotas. */
#ifndef IXSTAT_SERVE_SUBUID_H
#define IXSTAT_SERVE_SUBUID_H

#include <stdint.h>

extern const char *subuid_file;

/* Returns the user to whom that file gives @uid, or else @uid itself. */
uint32_t subuid_owner(uint32_t uid);

#endif
