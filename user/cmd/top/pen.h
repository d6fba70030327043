/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing on the screen, never past its edge, in whatever styles the terminal has. */
#ifndef IXSTAT_PEN_H
#define IXSTAT_PEN_H

#include "cmd/top/terminal.h"

struct pen {
	int y, x;
};

/* @text must be fit for a terminal. */
void pen_put(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* For hostile text. */
void pen_put_name(struct pen *pen, enum style style, const char *name, int max_width);

/* Spaces, up to column @x. */
void pen_fill(struct pen *pen, enum style style, int x);

#endif
