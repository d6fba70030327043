// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest.h"
#include "module.h"
#include "util.h"

int module_try_load(const char *parameters)
{
	int fd = guest_open_built(text("%s/ixstat.ko", guest_kernel()));
	int err = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;

	close(fd);
	return err;
}

int module_try_unload(void)
{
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
	await(module_try_unload() == -ENOENT);
}
