// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <limits.h>
#include <string.h>

#include "config.h"
#include "findings/findings.h"
#include "model/jobs.h"
#include "text.h"
#include "util.h"

#define BLANKS	" \t\r\n"

struct config {
	FILE *file;
	char path[ESCAPED_SIZE(PATH_MAX + 1)];	/* fit for messages */
	int line;
	bool told_of_section;
};

#define refuse(config, format, ...) \
	errx(EXIT_FAILURE, "%s:%d: " format, (config)->path, (config)->line, ##__VA_ARGS__)

/* inih knows only ';' after a value. */
static char *strip_comment(char *line)
{
	for (char *at = line; *at; at++)
		if ((*at == '#' || *at == ';') && (at == line || isblank((unsigned char)at[-1])))
			*at = '\0';
	return line;
}

/*
 * inih would take an indented line as more of the last value, and the end of a
 * long one as a line of its own.
 */
static char *read_line(char *out, int room, void *context)
{
	struct config *config = context;
	char line[4096] = "", *text;
	size_t length = 0;
	int byte = 0;

	config->line++;
	while (byte != '\n' && length < sizeof(line) - 1 && (byte = getc(config->file)) != EOF) {
		if (!byte)
			refuse(config, "this is not UTF-8 text");
		line[length++] = (char)byte;
	}
	if (ferror(config->file))
		err(EXIT_FAILURE, "%s", config->path);
	if (!length)
		return NULL;
	text = line + strcspn(line, "\r");
	if (text[strspn(text, BLANKS)])
		refuse(config, "lines must end in LF or CRLF, not in CR alone");
	/* Text pasted from a web page may have no-break spaces. */
	while ((text = strstr(line, "\xc2\xa0")))
		memset(text, ' ', 2);
	text = line + (strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3);
	text = strip_comment(text + strspn(text, BLANKS));
	if (length == sizeof(line) - 1 || snprintf(out, room, "%s", text) >= room)
		refuse(config, "the line is longer than %d bytes", room - 3);
	if (*out == '[')
		config->told_of_section = false;
	return out;
}

static char *unquoted(const char *value)
{
	size_t length = strlen(value);

	if (length > 1 && strchr("\"'", *value) && value[length - 1] == *value)
		return must(strndup(value + 1, length - 2));
	return must(strdup(value));
}

static void take_job(const struct config *config, const char *name, const char *value)
{
	char *system = must(strdup(name)), *pattern = unquoted(value);
	const char *problem;

	for (char *at = system; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (!*system || system[strspn(system, "abcdefghijklmnopqrstuvwxyz0123456789_-.")])
		refuse(config, "a name must be one word, not '%s'", quoted(name));
	problem = jobs_add_pattern(system, pattern);
	if (problem)
		refuse(config, "%s: %s", system, problem);
	free(system);
	free(pattern);
}

static void take_threshold(const struct config *config, const char *name, const char *value)
{
	char *text = unquoted(value);
	const char *problem = findings_set(name, text);

	if (problem)
		refuse(config, "'%s' %s", quoted(name), problem);
	free(text);
}

static const struct section {
	const char *name;
	void (*take)(const struct config *config, const char *name, const char *value);
} sections[] = {
	{ "findings", take_threshold },
	{ "jobs", take_job },
};

static const struct section *find_section(const char *name)
{
	name += strspn(name, BLANKS);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		size_t length = strlen(sections[i].name);

		if (!strncasecmp(name, sections[i].name, length) &&
		    !name[length + strspn(name + length, BLANKS)])
			return &sections[i];
	}
	return NULL;
}

static int take_setting(void *context, const char *heading, const char *name, const char *value)
{
	const struct section *section = find_section(heading);
	struct config *config = context;

	if (!*heading)
		refuse(config, "'%s' is in no section; put [jobs] or [findings] above it", quoted(name));
	/* One file may serve nodes with newer releases, so this is no error. */
	if (!section && !config->told_of_section)
		warnx("%s:%d: ignoring the unknown section [%s]", config->path, config->line,
		      quoted(heading));
	config->told_of_section = !section;
	if (section)
		section->take(config, name, value);
	return true;
}

void config_load(const char *path)
{
	struct config config = {};

	escape(config.path, path ?: CONFIG_PATH, TEXT_TERMINAL, PATH_MAX);
	config.file = fopen(path ?: CONFIG_PATH, "re");
	if (!config.file && !path && errno == ENOENT)
		return;
	if (!config.file)
		err(EXIT_FAILURE, "%s", config.path);
	config.line = ini_parse_stream(read_line, &config, take_setting, &config);
	if (config.line)
		refuse(&config, "expected [section] or name = value");
	fclose(config.file);
}
