// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <seccomp.h>
#include <sys/utsname.h>

#include "lib/intern.h"
#include "lib/library.h"
#include "lib/util.h"
#include "model/machine.h"

#define FIRST_X32_CALL	512
#define X32_BIT		0x40000000

#define FUNCTIONS(X)	X(seccomp_syscall_resolve_num_arch)
LIBRARY(seccomp, "libseccomp.so.2", "libseccomp2", "libseccomp", FUNCTIONS)

const char *this_machine(void)
{
	static const char *machine;
	struct utsname node;

	if (!machine)
		machine = intern(uname(&node) ? "" : node.machine);
	return machine;
}

/* Under a 32-bit personality, arm64 calls itself armv8l. */
static bool is_arm(const char *machine)
{
	return !strcmp(machine, "aarch64") || !strcmp(machine, "armv8l");
}

/* Without the library the counts are still right, so it only warns. */
static char *look_up(uint32_t abi, uint32_t nr)
{
	uint32_t arch = abi == 32 ? SCMP_ARCH_X86 : SCMP_ARCH_X86_64;
	static bool tried;

	if (!tried && !load_seccomp())
		warnx("system calls are shown by number: %s", error_message());
	tried = true;
	if (!seccomp.seccomp_syscall_resolve_num_arch)
		return NULL;
	if (is_arm(this_machine())) {
		arch = abi == 32 ? SCMP_ARCH_ARM : SCMP_ARCH_AARCH64;
	} else if (abi != 32 && nr >= FIRST_X32_CALL) {
		arch = SCMP_ARCH_X32;
		nr |= X32_BIT;
	}
	return seccomp.seccomp_syscall_resolve_num_arch(arch, (int)nr);
}

const char *syscall_name(uint32_t abi, uint32_t nr)
{
	char *known = look_up(abi, nr);
	const char *name = known ? intern(known) : intern_printf("syscall_%u", nr);

	free(known);
	return name;
}

uint64_t open_flags_from(const char *machine, uint64_t flags)
{
	static const struct {
		uint64_t x86, arm, ours;
	} differing[] = {
		{ BIT(14), BIT(16), O_DIRECT },
		{ BIT(15), BIT(17), O_LARGEFILE },
		{ BIT(16), BIT(14), O_DIRECTORY },
		{ BIT(17), BIT(15), O_NOFOLLOW },
	};
	uint64_t ours = flags & ~(BIT(18) - BIT(14));
	bool arm = is_arm(machine);

	for (size_t i = 0; i < ARRAY_SIZE(differing); i++)
		if (flags & (arm ? differing[i].arm : differing[i].x86))
			ours |= differing[i].ours;
	return ours;
}
