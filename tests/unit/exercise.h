/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXSTAT_EXERCISE_H
#define IXSTAT_EXERCISE_H

#include <stdbool.h>

/*
 * Takes any file as far as a command would: to its views or its profile, and its findings.
 * @way picks among the options. Sanitizers check it. Returns whether it was all valid.
 */
bool exercise_recording(const char *path, unsigned int way);

#endif
