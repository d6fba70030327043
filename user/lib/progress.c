// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/progress.h"
#include "lib/util.h"

#define DELAY_NS	(NS_PER_SECOND / 2)
#define REDRAW_NS	(NS_PER_SECOND / 10)
#define BAR		"####################"

static enum { UNDECIDED, ALLOWED, FORBIDDEN } state;
static uint64_t due_ns, part, parts = 1;
static int width;

static bool is_allowed(void)
{
	if (state == UNDECIDED) {
		state = isatty(STDERR_FILENO) ? ALLOWED : FORBIDDEN;
		atexit(progress_clear);
	}
	return state == ALLOWED;
}

void progress_show(const char *doing, uint64_t done, uint64_t total)
{
	double share = ((double)part + (done < total ? (double)done / (double)total : 1)) / (double)parts;
	int length = (int)strlen(BAR);
	uint64_t now;

	if (!is_allowed())
		return;
	now = monotonic_ns();
	due_ns = due_ns ?: now + DELAY_NS;
	if (now < due_ns)
		return;
	due_ns = now + REDRAW_NS;
	/* A job in the background leaves the prompt alone. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	/* The cursor goes back, so that a warning overwrites the line. */
	width = fprintf(stderr, "%s [%-*.*s] %3d%%\r", doing, length, (int)(share * length), BAR,
			(int)(share * 100));
	fflush(stderr);
}

void progress_enter_part(uint64_t index, uint64_t count)
{
	part = index;
	parts = count;
}

void progress_finish(void)
{
	if (part + 1 == parts)
		progress_clear();
}

void progress_clear(void)
{
	if (width > 0)
		fprintf(stderr, "%*s\r", width, "");
	width = 0;
	due_ns = 0;
	progress_enter_part(0, 1);
}

void progress_forbid(void)
{
	progress_clear();
	state = FORBIDDEN;
}
