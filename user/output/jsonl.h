/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Streams a line of JSON. A tree of objects for a million files would take
 * gigabytes, and ten times as long.
 */
#ifndef IXSTAT_JSONL_H
#define IXSTAT_JSONL_H

#include <stdio.h>

#include "model/columns.h"
#include "model/moment.h"

struct jsonl {
	FILE *file;
	bool needs_comma;
};

/* Each @key is plain ASCII, or NULL within an array. */
void jsonl_open(struct jsonl *json, const char *key, char bracket);
void jsonl_close(struct jsonl *json, char bracket);
void jsonl_number(struct jsonl *json, const char *key, uint64_t number);
void jsonl_signed(struct jsonl *json, const char *key, int64_t number);
void jsonl_share(struct jsonl *json, const char *key, double share);
void jsonl_bool(struct jsonl *json, const char *key, bool truth);
void jsonl_null(struct jsonl *json, const char *key);

/* Writes @number if it is @known, and otherwise null. */
void jsonl_known(struct jsonl *json, const char *key, bool known, uint64_t number);

/* @text may be hostile. NULL is written as null. */
void jsonl_text(struct jsonl *json, const char *key, const char *text);

/* Texts that each end in a NUL, as an array. */
void jsonl_texts(struct jsonl *json, const char *key, const char *texts, size_t size);

/* These write an array. */
void jsonl_text_list(struct jsonl *json, const char *key, const struct list *texts);
void jsonl_numbers(struct jsonl *json, const char *key, const uint64_t *numbers, size_t count);

/* A histogram from bin @first on, by lower edges. Empty bins are left out. */
void jsonl_bins(struct jsonl *json, const char *key, const uint64_t *counts, unsigned int first,
		unsigned int length);
void jsonl_column(struct jsonl *json, const struct column *column, const struct row *row);

/* Opens the outermost object, with the members that every report of a node has. */
void jsonl_begin_report(struct jsonl *json, const struct moment *moment, uint64_t interval_ns);

/* Closes the outermost object, and ends the line. */
void jsonl_end(struct jsonl *json);

#endif
