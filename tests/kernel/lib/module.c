// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest.h"
#include "memory.h"
#include "module.h"
#include "work.h"

#define MAX_SHARED_ROWS	500

/* Seen by every test's process. */
static bool *is_shared;

void module_init(void)
{
	is_shared = shared(sizeof(*is_shared));
}

int module_try_load(const char *parameters)
{
	int fd = guest_open_built(text("%s/ixstat.ko", guest_kernel()));
	int err = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;

	close(fd);
	return err;
}

int module_try_unload(void)
{
	*is_shared = false;
	return syscall(SYS_delete_module, "ixstat", O_NONBLOCK) ? -errno : 0;
}

void module_load(const char *parameters)
{
	int err = module_try_load(parameters);

	if (err)
		die("cannot load the module with \"%s\": %s", parameters, strerror(-err));
}

void module_unload(void)
{
	int err;

	await(!(err = module_try_unload()) || err == -ENOENT);
}

void module_reload(const char *parameters)
{
	module_unload();
	module_load(parameters);
}

void module_share(void)
{
	if (!*is_shared)
		module_load("");
	*is_shared = true;
}

/* Reading the rows also has the module notice what has ended, before the next test listens. */
void module_unload_unless_shared(void)
{
	if (*is_shared)
		let_the_dead_go();
	if (!*is_shared || listed_rows() > MAX_SHARED_ROWS)
		module_unload();
}
