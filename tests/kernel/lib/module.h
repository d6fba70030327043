/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTEST_MODULE_H
#define SELFTEST_MODULE_H

#define PARAMETER(name)	"/sys/module/ixstat/parameters/" name

/* Both return 0 or a negative errno. */
int module_try_load(const char *parameters);
int module_try_unload(void);

void module_load(const char *parameters);
void module_reload(const char *parameters);

/* Before the first test. */
void module_init(void);

/* Loads with the default parameters, unless an earlier test left such a load. */
void module_share(void);

/* Unless it is shared, and has few enough rows to keep later tests quick. */
void module_unload_unless_shared(void);

/* Waits for the last reader to go. Does nothing if the module is not loaded. */
void module_unload(void);

#endif
