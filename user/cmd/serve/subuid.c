// SPDX-License-Identifier: GPL-2.0-only
#include <pwd.h>
#include <stdio.h>

#include "cmd/serve/clients.h"
#include "lib/map.h"
#include "lib/parse.h"

const char *subuid_file = "/etc/subuid";

static uint32_t look_up(uint32_t uid)
{
	FILE *file = fopen(subuid_file, "re");
	const struct passwd *account;
	char line[512], name[256];
	uintmax_t first, count;
	bool found = false;
	uint64_t owner;

	if (!file)
		return uid;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, "%255[^:#]:%ju:%ju", name, &first, &count) == 3 &&
			uid >= first && uid - first < count;
	fclose(file);
	/* The default ranges can cover real users of a directory server, who keep their own quotas. */
	if (!found || getpwuid(uid))
		return uid;
	account = getpwnam(name);
	if (account)
		return account->pw_uid;
	return is_number(name, UINT32_MAX, &owner) ? owner : first;
}

/* The answer never changes, so a series is freed from the same quota that paid for it. */
uint32_t subuid_owner(uint32_t uid)
{
	static MAP(uint32_t, uint32_t) owners;
	const uint32_t *known = map_find(&owners, uid);

	return known ? *known : (*map_at(&owners, uid) = look_up(uid));
}
