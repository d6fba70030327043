/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of ixstat run. */
#ifndef IXSTAT_RUN_SETTINGS_H
#define IXSTAT_RUN_SETTINGS_H

#include "cmd/run/outcome.h"
#include "profile/launch.h"

struct run_settings {
	/* One of these. */
	char **command;
	uint64_t pid;
	const char *job;
	const char *file;

	uint64_t duration_ns;	/* 0: no limit */
	uint64_t linger_ns;
	uint64_t buffer_mib;	/* 0: as suits the number of ranks */
	uint64_t max_rows;
	uint64_t fail_on;
	const char *output, *config, *record;
	bool json, events, all, force, leads;
	bool quiet;	/* one of many ranks, whose report nobody has asked for */
	struct thresholds thresholds;
	struct launch launch;
	struct outcome_style style;
};

/* Exits after --help, and on bad usage. */
void run_settings_parse(struct run_settings *settings, int argc, char **argv);

#endif
