// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "lib/error.h"
#include "lib/text.h"
#include "lib/util.h"

static char *message;
static int status = EXIT_FAILURE;

__attribute__((format(printf, 2, 0)))
static void note(int new_status, const char *format, va_list arguments)
{
	char *text = format_text(format, arguments);

	free(message);
	message = text;
	status = new_status;
}

bool fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	note(EXIT_FAILURE, format, arguments);
	va_end(arguments);
	return false;
}

bool fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	note(EXIT_USAGE, format, arguments);
	va_end(arguments);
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
