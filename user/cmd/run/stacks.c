// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/run/run.h"
#include "lib/text.h"

/* The first keeps a JVM that lacks the last from refusing to start. */
#define JAVA_OPTIONS	"-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer " \
			"-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

void stacks_ask_runtimes(void)
{
	const char *given = getenv("JAVA_TOOL_OPTIONS");
	char *options = NULL;

	say(&options, "%s%s%s", JAVA_OPTIONS, given ? " " : "", given ?: "");
	setenv("JAVA_TOOL_OPTIONS", options, true);
	setenv("PYTHONPERFSUPPORT", "1", true);
	free(options);
}

bool stacks_forward(struct namer *namer, const struct tracer *tracer)
{
	size_t room, size;

	do {
		uint8_t *bytes = namer_room(namer, &room);

		size = room ? tracer_read_stacks(tracer, bytes, room) : 0;
		namer_fill(namer, size);
	} while (room && size == room);
	return room;
}
