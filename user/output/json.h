/* SPDX-License-Identifier: GPL-2.0-only */
/* What all of the program's JSON has in common. */
#ifndef IXSTAT_OUTPUT_JSON_H
#define IXSTAT_OUTPUT_JSON_H

#include <json.h>
#include <stdio.h>

/* A string for any hostile text. */
struct json_object *json_text(const char *text);

/* On one line, which it does not end. */
void json_put(FILE *file, struct json_object *object);

#endif
