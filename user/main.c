// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "check.h"
#include "diff/diff.h"
#include "epilog.h"
#include "record/record.h"
#include "replay/replay.h"
#include "report/report.h"
#include "run/run.h"
#include "serve/serve.h"
#include "stream.h"
#include "text.h"
#include "top/top.h"

/* Each gets the arguments from its own name on, and returns the exit status. */
static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "check", check_main },
	{ "record", record_main },
	{ "top", top_main },
	{ "run", run_main },
	{ "replay", replay_main },
	{ "report", report_main },
	{ "diff", diff_main },
	{ "serve", serve_main },
	{ "epilog", epilog_main },
};

/* A traced run has no CPU rows, so its default view is its report. */
static int report_run(const struct options *options)
{
	bool json = options->format == &json_format;
	char *argv[] = { "run", "-f", (char *)options->origin.path, json ? "--json" : NULL, NULL };

	return run_main(3 + json, argv);
}

static int stream_main(int argc, char **argv)
{
	struct options options;

	options_parse(&options, argc, argv);
	if (options.view_is_default && origin_is_run(&options.origin) && !options.interval_ns &&
	    !origin_has_window(&options.origin))
		return report_run(&options);
	stream(&options);
	options_free(&options);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	/* A terminal's default of a line would cost a system call for each row. */
	static char buffer[65536];

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	text_init();
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
	return stream_main(argc, argv);
}
