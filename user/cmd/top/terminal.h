/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking the terminal over, and giving it back however the program ends. */
#ifndef IXSTAT_TERMINAL_H
#define IXSTAT_TERMINAL_H

#include <curses.h>
#include <stdint.h>

#define CONTROL(letter)	((letter) & 0x1f)
#define ESCAPE		CONTROL('[')

/* Exits unless both input and output are a terminal. */
void terminal_require(void);

/*
 * Starts curses, or exits with the reason why not. What is written to standard
 * error from here on appears when the terminal has been given back.
 */
void terminal_open(void);

#define NEVER		UINT64_MAX

/* Until then, or a key. Returns whether the screen may need drawing. Ctrl-Z stops us here. */
bool terminal_wait(uint64_t deadline_ns);

/* Returns a character, a negated KEY_ code, or 0 if nothing more has been typed. */
int terminal_key(void);

#endif
