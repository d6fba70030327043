/* SPDX-License-Identifier: GPL-2.0-only */
/* For the JSON that is built as a tree. The rest is streamed, by run/jsonl.h. */
#ifndef IXSTAT_OUTPUT_JSON_H
#define IXSTAT_OUTPUT_JSON_H

#include <json.h>

/* A string for any hostile text. */
struct json_object *json_text(const char *text);

#endif
