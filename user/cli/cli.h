/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses a command's options, and prints its --help, from one table. */
#ifndef IXSTAT_CLI_H
#define IXSTAT_CLI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cli_option {
	const char *name;	/* with its dashes; NULL ends a table */
	char letter;		/* or 0 */
	const char *value;	/* what --help calls it; NULL if it takes none */
	/* @target is @offset bytes into the group's settings. */
	void (*take)(void *target, const char *option, const char *value);
	size_t offset;
	const char *help;	/* lines of up to 56 characters */
};

/* A group of options, which several commands may share. */
struct cli_group {
	const char *title;	/* NULL to continue the group above */
	const struct cli_option *options;	/* NULL ends a list of groups */
	void *settings;
};

struct cli {
	const char *usage, *notes;	/* above the options in --help, and below */
	void (*print_more)(void);	/* after the notes, if set */
	const struct cli_group *groups;
	bool stops_at_operand;		/* for run, whose operands are another command */
};

/*
 * Returns the index of the first operand. Exits after --help, which every
 * command has, and with one line and status 2 on bad usage.
 */
int cli_parse(const struct cli *cli, int argc, char **argv);

/* Values for take. Each comment gives the type of the target. */
void cli_flag(void *target, const char *option, const char *value);	/* bool */
void cli_text(void *target, const char *option, const char *value);	/* const char * */
void cli_texts(void *target, const char *option, const char *value);	/* struct list */
void cli_positive(void *target, const char *option, const char *value);	/* uint64_t */
void cli_seconds(void *target, const char *option, const char *value);	/* uint64_t, in ns */
void cli_period(void *target, const char *option, const char *value);	/* likewise, from 0.01 s */
void cli_size(void *target, const char *option, const char *value);	/* uint64_t, in bytes */

/* Unless @fine, prints the message of lib/error.h and exits with its status. */
void or_exit(bool fine);

/*
 * Parses the last operands, "[interval [count]]". A missing one keeps its value. @count may be
 * NULL.
 */
void parse_schedule(char *const *operands, uint64_t *interval_ns, uint64_t *count);

/* Exits if any are left. */
void refuse_operands(char *const *operands);

#endif
