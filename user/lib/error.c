// SPDX-License-Identifier: GPL-2.0-only
#include "lib/error.h"
#include "lib/text.h"
#include "lib/util.h"

static char *message;
static int status = EXIT_FAILURE;

bool fail_with(int new_status, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = format_text(format, arguments);
	va_end(arguments);
	free(message);
	message = text;
	status = new_status;
	return false;
}

const char *error_message(void)
{
	return message;
}

int error_status(void)
{
	return status;
}
