// SPDX-License-Identifier: GPL-2.0-only
#include "cli/origin.h"
#include "lib/parse.h"

static void take_when(void *target, const char *option, const char *value)
{
	or_exit(parse_when(option, value, target));
}

const struct cli_option origin_options[] = {
	{ "--file", 'f', "FILE", cli_text, offsetof(struct origin, path),
	  "read this recording, or a directory of rotated ones" },
	{ "--from", 0, "TIME", take_when, offsetof(struct origin, from),
	  "start at this time on the recorded node's clock, such as\n"
	  "14:30 or '2027-01-31 14:30:05'; +90s counts from the\n"
	  "start of the recording, and -2h from its end" },
	{ "--to", 0, "TIME", take_when, offsetof(struct origin, to), "stop at this time" },
	{}
};

void origin_check(const struct origin *origin)
{
	if (!origin->path && origin_has_window(origin))
		usage_error("--from and --to are for a recording; name one with -f");
}
