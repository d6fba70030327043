/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTEST_MODULE_H
#define SELFTEST_MODULE_H

#define PARAMETER(name)	"/sys/module/ixstat/parameters/" name

/* Both return 0 or a negative errno. */
int module_try_load(const char *parameters);
int module_try_unload(void);

void module_load(const char *parameters);

/* Waits for the last reader to go. Does nothing if the module is not loaded. */
void module_unload(void);

#endif
