// SPDX-License-Identifier: GPL-2.0-only
#include "lib/text.h"
#include "output/jsonl.h"

static void put(struct jsonl *json, const char *text)
{
	for (; *text; text++)
		putc_unlocked(*text, json->file);
}

static void put_member(struct jsonl *json, const char *key, const char *value)
{
	if (json->needs_comma)
		put(json, ",");
	json->needs_comma = true;
	if (key) {
		put(json, "\"");
		put(json, key);
		put(json, "\":");
	}
	put(json, value);
}

void jsonl_open(struct jsonl *json, const char *key, char bracket)
{
	put_member(json, key, (char[]){ bracket, '\0' });
	json->needs_comma = false;
}

void jsonl_close(struct jsonl *json, char bracket)
{
	putc_unlocked(bracket, json->file);
	json->needs_comma = true;
}

void jsonl_end(struct jsonl *json)
{
	put(json, "}\n");
}

void jsonl_number(struct jsonl *json, const char *key, uint64_t number)
{
	char text[NUMBER_SIZE];

	format_number(text, number);
	put_member(json, key, text);
}

void jsonl_signed(struct jsonl *json, const char *key, int64_t number)
{
	char text[NUMBER_SIZE] = "-";

	format_number(text + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
	put_member(json, key, text);
}

void jsonl_share(struct jsonl *json, const char *key, double share)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%.4g", share);
	put_member(json, key, text);
}

void jsonl_bool(struct jsonl *json, const char *key, bool truth)
{
	put_member(json, key, truth ? "true" : "false");
}

void jsonl_null(struct jsonl *json, const char *key)
{
	put_member(json, key, "null");
}

void jsonl_known(struct jsonl *json, const char *key, bool known, uint64_t number)
{
	if (known)
		jsonl_number(json, key, number);
	else
		jsonl_null(json, key);
}

/* JSON has short escapes for some bytes, and \u for the other control characters. */
static void put_quoted_byte(struct jsonl *json, char byte)
{
	static const char bytes[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *special = strchr(bytes, byte);

	if (special)
		put(json, (char[]){ '\\', letters[special - bytes], '\0' });
	else if ((unsigned char)byte < ' ')
		fprintf(json->file, "\\u%04x", byte);
	else
		putc_unlocked(byte, json->file);
}

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
		text++;
	return !*text;
}

void jsonl_text(struct jsonl *json, const char *key, const char *text)
{
	put_member(json, key, text ? "\"" : "null");
	if (!text)
		return;
	if (is_plain(text)) {
		put(json, text);
	} else {
		char *escaped = must(malloc(ESCAPED_SIZE(strlen(text))));

		escape(escaped, text, TEXT_JSON, SIZE_MAX);
		for (const char *at = escaped; *at; at++)
			put_quoted_byte(json, *at);
		free(escaped);
	}
	put(json, "\"");
}

void jsonl_texts(struct jsonl *json, const char *key, const char *texts, size_t size)
{
	jsonl_open(json, key, '[');
	for (size_t at = 0; at < size; at += strlen(texts + at) + 1)
		jsonl_text(json, NULL, texts + at);
	jsonl_close(json, ']');
}

void jsonl_text_list(struct jsonl *json, const char *key, const struct list *texts)
{
	const char *text;

	jsonl_open(json, key, '[');
	list_for_each(text, texts)
		jsonl_text(json, NULL, text);
	jsonl_close(json, ']');
}

void jsonl_numbers(struct jsonl *json, const char *key, const uint64_t *numbers, size_t count)
{
	jsonl_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		jsonl_number(json, NULL, numbers[i]);
	jsonl_close(json, ']');
}

void jsonl_bins(struct jsonl *json, const char *key, const uint64_t *counts, unsigned int first,
		unsigned int length)
{
	char edge[NUMBER_SIZE];

	jsonl_open(json, key, '{');
	for (unsigned int i = 0; i < length; i++) {
		if (!counts[i])
			continue;
		format_number(edge, bin_lower_edge((int)(first + i)));
		jsonl_number(json, edge, counts[i]);
	}
	jsonl_close(json, '}');
}

void jsonl_column(struct jsonl *json, const struct column *column, const struct row *row)
{
	struct value value = column_value(column, row);

	if (!value.present)
		jsonl_null(json, column->key);
	else if (column->type == COLUMN_TEXT)
		jsonl_text(json, column->key, value.text);
	else if (column->type == COLUMN_SIZES)
		jsonl_bins(json, column->key, value.bins, 0, IXSTAT_SIZE_BINS);
	else
		jsonl_number(json, column->key, value.number);
}

void jsonl_begin_report(struct jsonl *json, const struct moment *moment, uint64_t interval_ns)
{
	jsonl_open(json, NULL, '{');
	jsonl_text(json, "host", moment->host);
	jsonl_text(json, "time", timestamp_words(moment).text);
	jsonl_number(json, "interval_ns", interval_ns);
}
