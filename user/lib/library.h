/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loads a shared library when a command first needs it. A job may start ixstat on every
 * rank, and each library that is linked adds files and time to every start.
 *
 *	#define FUNCTIONS(X)	X(newterm) X(endwin)
 *	LIBRARY(curses, "libncursesw.so.6", "libncursesw6", "ncurses-libs", FUNCTIONS)
 *
 * That defines load_curses(). Once it has returned true, curses.endwin() can be called.
 * The packaging tools cannot see such a library, so add it to packaging/ by hand.
 */
#ifndef IXSTAT_LIBRARY_H
#define IXSTAT_LIBRARY_H

#include <stdbool.h>

#define LIBRARY(name, file, debian_package, rpm_package, FUNCTIONS)			\
	static struct { FUNCTIONS(LIBRARY_POINTER) } (name);				\
	static bool load_##name(void)							\
	{										\
		return library_load(file, debian_package, rpm_package,			\
				    FUNCTIONS(LIBRARY_SYMBOL), &(name));		\
	}

#define LIBRARY_POINTER(function)	typeof(function) *(function);
#define LIBRARY_SYMBOL(function)	#function "\0"

/* Fills @pointers with the address of each of @symbols. The error names the packages. */
bool library_load(const char *file, const char *debian_package, const char *rpm_package,
		  const char *symbols, void *pointers);

#endif
