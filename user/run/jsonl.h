/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Streams a line of JSON. A tree of objects for a million files would take
 * gigabytes, and ten times as long.
 */
#ifndef IXSTAT_JSONL_H
#define IXSTAT_JSONL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json_object;

struct jsonl {
	FILE *file;
	bool needs_comma;
};

/* Each @key is plain ASCII, or NULL within an array. */
void jsonl_open(struct jsonl *json, const char *key, char bracket);
void jsonl_close(struct jsonl *json, char bracket);
void jsonl_number(struct jsonl *json, const char *key, uint64_t number);
void jsonl_signed(struct jsonl *json, const char *key, int64_t number);
void jsonl_bool(struct jsonl *json, const char *key, bool truth);
void jsonl_null(struct jsonl *json, const char *key);

/* Or null, unless it is @known. */
void jsonl_known(struct jsonl *json, const char *key, bool known, uint64_t number);

/* It may be hostile, or NULL. */
void jsonl_text(struct jsonl *json, const char *key, const char *text);

/* Texts that each end in a NUL, as an array. */
void jsonl_texts(struct jsonl *json, const char *key, const char *texts, size_t size);

/* Frees it too. */
void jsonl_object(struct jsonl *json, const char *key, struct json_object *object);

/* Closes the outermost object, and ends the line. */
void jsonl_end(struct jsonl *json);

#endif
