// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "util.h"

#define KIND_NAME(id, name)	[IXSTAT_KIND_##id] = #name,

static const char *const kinds[] = { IXSTAT_KINDS(KIND_NAME) };

struct parser {
	const char *line, *at;
};

static void require(const struct parser *parser, bool holds, const char *what)
{
	if (!holds)
		die("expected %s at column %td of: %.*s", what, parser->at - parser->line,
		    (int)strcspn(parser->line, "\n"), parser->line);
}

static bool take(struct parser *parser, char byte)
{
	if (*parser->at != byte)
		return false;
	parser->at++;
	return true;
}

static bool take_word(struct parser *parser, const char *word, char next)
{
	const char *at = parser->at;

	for (; *word; word++)
		if (*at++ != *word)
			return false;
	if (*at != next)
		return false;
	parser->at = at + 1;
	return true;
}

static bool at_end_of_value(const struct parser *parser)
{
	return *parser->at == ' ' || *parser->at == '\n';
}

static long parse_number(struct parser *parser)
{
	const char *start = parser->at;
	long number = 0;

	while (*parser->at >= '0' && *parser->at <= '9' && parser->at - start < 18)
		number = 10 * number + (*parser->at++ - '0');
	require(parser, parser->at > start, "a number");
	require(parser, *start != '0' || parser->at == start + 1, "no leading zero");
	return number;
}

static bool is_plain(int byte)
{
	return byte >= '!' && byte <= '~' && byte != '\\' && byte != '=';
}

static int parse_hex_digit(struct parser *parser)
{
	static const char digits[] = "0123456789abcdef";
	const char *digit = strchrnul(digits, *parser->at);

	require(parser, *digit, "a hexadecimal digit");
	parser->at++;
	return digit - digits;
}

static char *parse_name(struct parser *parser)
{
	char *name = resize(NULL, strcspn(parser->at, "\n") + 1), *end = name;

	while (!at_end_of_value(parser)) {
		int byte;

		if (take_word(parser, "\\", 'x')) {
			byte = 16 * parse_hex_digit(parser);
			byte += parse_hex_digit(parser);
			require(parser, byte && !is_plain(byte), "an escape only where needed");
		} else {
			byte = (unsigned char)*parser->at++;
			require(parser, is_plain(byte), "an escape");
		}
		*end++ = byte;
	}
	*end = 0;
	return name;
}

static void parse_sizes(struct parser *parser, long *bins)
{
	int bin = 0;

	if (at_end_of_value(parser))
		return;
	do {
		long edge = parse_number(parser);

		while (bin < IXSTAT_SIZE_BINS && (1L << bin) / 2 != edge)
			bin++;
		require(parser, bin < IXSTAT_SIZE_BINS, "a higher power of two");
		require(parser, take(parser, ':'), "a colon");
		bins[bin] = parse_number(parser);
		require(parser, bins[bin++], "a bin that is not empty");
	} while (take(parser, ','));
}

/* Keys mostly come in the header's order, so the search starts at the last one. */
static int parse_key(struct parser *parser, int last)
{
	for (int i = 1; i <= IXSTAT_NR_ATTRS; i++) {
		int attr = (last + i) % IXSTAT_NR_ATTRS;

		if (attrs[attr].type != TYPE_PAD && take_word(parser, attrs[attr].key, '='))
			return attr;
	}
	require(parser, false, "a known key");
	return 0;
}

static void parse_line(struct parser *parser, struct row *row)
{
	int kind = 0, attr = 0;

	parser->line = parser->at;
	while (kind < IXSTAT_NR_KINDS && !take_word(parser, kinds[kind], ' '))
		kind++;
	require(parser, kind < IXSTAT_NR_KINDS, "a known kind");
	row_claim(row, IXSTAT_A_KIND);
	row->value[IXSTAT_A_KIND] = kind;
	do {
		attr = parse_key(parser, attr);
		row_claim(row, attr);
		if (attrs[attr].type == TYPE_STRING)
			row_take_text(row, attr, parse_name(parser));
		else if (attrs[attr].type == TYPE_BINARY)
			parse_sizes(parser, row_histogram(row, attr));
		else
			row->value[attr] = parse_number(parser);
	} while (take(parser, ' '));
	require(parser, take(parser, '\n'), "a space or a newline");
}

struct rows device_parse(const char *content)
{
	struct parser parser = { .at = content };
	long last_kind = 0, last_serial = 0;
	struct rows rows = {};

	do {
		struct row *row = rows_add(&rows);
		long kind, serial;

		parse_line(&parser, row);
		kind = value_of(row, KIND);
		serial = row->value[kind == IXSTAT_KIND_CPU ? IXSTAT_A_CPU : IXSTAT_A_SERIAL];
		require(&parser, (kind == IXSTAT_KIND_META) == (rows.count == 1), "meta first");
		/* A mount row's serial is its file system's, which other rows share. */
		require(&parser, rows.count == 1 || kind > last_kind || kind == IXSTAT_KIND_MOUNT ||
			(kind == last_kind && serial > last_serial), "each row once, in order");
		last_kind = kind;
		last_serial = serial;
	} while (*parser.at);
	return rows;
}

struct rows device_read(int fd)
{
	struct rows rows;
	char *content;

	must(lseek(fd, 0, SEEK_SET));
	content = read_rest(fd, 1 << 15);
	rows = device_parse(content);
	free(content);
	return rows;
}

struct rows snapshot(void)
{
	int fd = must(open(DEVICE, O_RDONLY));
	struct rows rows = device_read(fd);

	close(fd);
	return rows;
}
