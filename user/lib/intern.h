/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps one copy of each name, so that names can be copied and compared as pointers. */
#ifndef IXSTAT_INTERN_H
#define IXSTAT_INTERN_H

/* Equal texts get the same address. */
const char *intern(const char *text);
const char *intern_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * For names that come and go with jobs. A sweep frees those that were interned
 * in no other way, unless they have been marked since the sweep before.
 */
const char *intern_loosely(const char *text);
void intern_mark(const char *text);	/* or NULL */
void intern_sweep(void);

#endif
