/* SPDX-License-Identifier: GPL-2.0-only */
/* A reader of /dev/iostat that fails the test on anything but the exact format. */
#ifndef SELFTEST_DEVICE_H
#define SELFTEST_DEVICE_H

#include "rows.h"

#define DEVICE	"/dev/" IXSTAT_DEVICE_NAME

struct rows device_parse(const char *content);

/* A new snapshot from an open descriptor. */
struct rows device_read(int fd);

struct rows snapshot(void);

#endif
