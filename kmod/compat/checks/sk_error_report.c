// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.14 added sk_error_report(). */
#include <net/sock.h>

void *check = sk_error_report;
