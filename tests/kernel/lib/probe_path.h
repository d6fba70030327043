/* SPDX-License-Identifier: GPL-2.0-only */
/* The module decides a system call on one of three paths, which must all count alike. */
#ifndef SELFTEST_PROBE_PATH_H
#define SELFTEST_PROBE_PATH_H

enum probe_path { PATH_QUICK, PATH_WATCHED, PATH_TRACED };

/* From now on this process and its descendants take that path. */
void take_probe_path(enum probe_path path);

#endif
