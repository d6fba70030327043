// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <unistd.h>

#include "analysis/limit.h"
#include "cli/cli.h"
#include "cli/config.h"
#include "lib/intern.h"
#include "lib/text.h"
#include "model/jobs.h"
#include "model/sharing.h"

#define BLANKS	" \t\r\n"

struct config {
	FILE *file;
	const char *path;
	int line;
	bool warned_of_section;
	char **thresholds;	/* gains a line of name=value for each; NULL if they are not wanted */
	struct list patterns, mount_rules;
	struct list *limits;	/* NULL if the limits are to be skipped, mistakes and all */
	bool failed;		/* the first mistake ends the reading */
};

static __attribute__((format(printf, 2, 3)))
void *refuse(struct config *config, const char *format, ...)
{
	va_list arguments;
	char *mistake;

	va_start(arguments, format);
	mistake = format_text(format, arguments);
	va_end(arguments);
	fail("%s:%d: %s", quoted_path(config->path), config->line, mistake);
	config->failed = true;
	free(mistake);
	return NULL;
}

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

	if (config->failed)
		return NULL;
	config->line++;
	while (byte != '\n' && length < sizeof(line) - 1 && (byte = getc(config->file)) != EOF) {
		if (!byte)
			return refuse(config, "this is not UTF-8 text");
		line[length++] = (char)byte;
	}
	if (!length || ferror(config->file))
		return NULL;
	text = line + strcspn(line, "\r");
	if (text[strspn(text, BLANKS)])
		return refuse(config, "lines must end in LF or CRLF, not in CR alone");
	/* Text pasted from a web page may have no-break spaces. */
	while ((text = strstr(line, "\xc2\xa0")))
		memset(text, ' ', 2);
	text = line + (strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3);
	text = strip_comment(text + strspn(text, BLANKS));
	if (length == sizeof(line) - 1 || snprintf(out, room, "%s", text) >= room)
		return refuse(config, "the line is longer than %d bytes", room - 3);
	if (*out == '[')
		config->warned_of_section = false;
	return out;
}

static char *unquoted(const char *value)
{
	size_t length = strlen(value);

	if (length > 1 && strchr("\"'", *value) && value[length - 1] == *value)
		return must(strndup(value + 1, length - 2));
	return must(strdup(value));
}

/* Runs @add with the name in lower case, if it is fit for one. */
static void take_named(struct config *config, struct list *list, const char *name, const char *value,
		       const char *(*add)(struct list *list, const char *name, const char *value))
{
	char *word = must(strdup(name));
	const char *problem;

	for (char *at = word; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (!*word || word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789_-.")]) {
		refuse(config, "a name must be one word, not '%s'", quoted(name));
	} else {
		problem = add(list, word, value);
		if (problem)
			refuse(config, "%.40s: %s", word, problem);
	}
	free(word);
}

static void take_threshold(struct config *config, const char *name, const char *value)
{
	const char *problem = thresholds_set(&(struct thresholds){}, name, value);

	if (problem)
		refuse(config, "'%s' %s", quoted(name), problem);
	else if (config->thresholds)
		say(config->thresholds, "%s=%s\n", name, value);
}

static bool is_section(const char *heading, const char *name)
{
	size_t length = strlen(name);

	heading += strspn(heading, BLANKS);
	return !strncasecmp(heading, name, length) && !heading[length + strspn(heading + length, BLANKS)];
}

static int take_setting(void *context, const char *heading, const char *name, const char *value)
{
	struct config *config = context;
	char *text = unquoted(value);

	if (is_section(heading, "findings")) {
		take_threshold(config, name, text);
	} else if (is_section(heading, "jobs")) {
		take_named(config, &config->patterns, name, text, jobs_add_pattern);
	} else if (is_section(heading, "mounts")) {
		take_named(config, &config->mount_rules, name, text, sharing_add_rules);
	} else if (is_section(heading, "limits")) {
		if (config->limits)
			take_named(config, config->limits, name, text, limits_add);
	} else if (!*heading) {
		refuse(config, "'%s' is in no section; put [jobs], [mounts], [findings] or [limits] above it",
		       quoted(name));
	} else if (!config->warned_of_section) {
		/* One file may serve nodes with newer releases, so this is no error. */
		warnx("%s:%d: ignoring the unknown section [%s]", quoted_path(config->path),
		      config->line, quoted(heading));
		config->warned_of_section = true;
	}
	free(text);
	return true;
}

static bool read_file(struct config *config)
{
	int bad_line = ini_parse_stream(read_line, config, take_setting, config);

	if (ferror(config->file))
		return fail("%s: %m", quoted_path(config->path));
	if (bad_line)
		return fail("%s:%d: expected [section] or name = value", quoted_path(config->path), bad_line);
	return !config->failed;
}

static bool load(const char *path, struct list *limits, char **thresholds)
{
	struct config config = { .path = path ?: CONFIG_PATH, .limits = limits, .thresholds = thresholds };
	bool fine;

	config.file = fopen(config.path, "re");
	if (config.file) {
		fine = read_file(&config);
		fclose(config.file);
	} else {
		fine = (!path && errno == ENOENT) || fail("%s: %m", quoted_path(config.path));
	}
	if (fine) {
		jobs_use_patterns(&config.patterns);
		sharing_use_rules(&config.mount_rules);
	} else if (limits) {
		limits_free(limits);
	}
	list_free(&config.mount_rules);
	jobs_free_patterns(&config.patterns);
	return fine;
}

bool config_load_limits(const char *path, struct list *limits)
{
	return load(path, limits, NULL);
}

struct thresholds config_load_over(const char *recorded, const char *path)
{
	char *lines = must(strdup(recorded ?: ""));
	struct thresholds thresholds;

	or_exit(!path || load(path, NULL, &lines));
	thresholds = thresholds_parse(*lines ? intern(lines) : NULL);
	free(lines);
	return thresholds;
}

struct thresholds config_load(const char *path)
{
	bool absent = !path && access(CONFIG_PATH, F_OK) && errno == ENOENT;

	return config_load_over(NULL, absent ? NULL : path ?: CONFIG_PATH);
}
