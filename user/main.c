// SPDX-License-Identifier: GPL-2.0-only
#include "stream.h"
#include "text.h"

int main(int argc, char **argv)
{
	/* A terminal's default of a line would cost a system call for each row. */
	static char buffer[65536];
	struct options options;

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	text_init();
	options_parse(&options, argc, argv);
	stream(&options);
	options_free(&options);
	return EXIT_SUCCESS;
}
