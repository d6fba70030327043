// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "lib/settings.h"
#include "lib/util.h"

static long setting(const char *name, long otherwise)
{
	const char *value = getenv(name);
	long number;
	char *end;

	if (!value || !*value)
		return otherwise;
	number = strtol(value, &end, 10);
	if (*end || number < 1)
		die("%s must be a positive number, not \"%s\"", name, value);
	return number;
}

long scaled(long full)
{
	return full * setting("PERCENT", 100) / 100 ?: 1;
}

long seed(void)
{
	return setting("SEED", 1);
}
