// SPDX-License-Identifier: GPL-2.0-only
#include <argz.h>
#include <string.h>

#include "scene.h"
#include "text.h"

struct row cpu_row(uint32_t cpu, uint64_t csw)
{
	return (struct row){
		.label = { .kind = IXSTAT_KIND_CPU, .cpu = cpu, .online = 1 },
		.counts = { .measured = MEASURED, .of[IXSTAT_CSW] = csw },
	};
}

struct row process_row(uint64_t serial, uint32_t pid, const char *comm, uint64_t csw)
{
	struct row row = {
		.label = { .kind = IXSTAT_KIND_PROCESS, .serial = serial, .pid = pid, .cgroup = 1 },
		.counts = { .measured = MEASURED, .of[IXSTAT_CSW] = csw },
	};

	snprintf(row.label.comm, COMM_SIZE, "%s", comm);
	return row;
}

void next_snapshot(struct ledger *ledger)
{
	struct meta meta = ledger->meta;

	meta.time_ns += NS_PER_SECOND;
	ledger_begin(ledger, &meta, ledger_since(ledger));
}

void put_row(struct ledger *ledger, struct row row)
{
	ledger_put(ledger, &row);
}

static void parse(struct options *options, const char *arguments)
{
	char *argv[32] = { "ixstat" }, *words;
	size_t size;

	argz_create_sep(arguments, ' ', &words, &size);
	argz_extract(words, size, argv + 1);
	options_parse(options, 1 + (int)argz_count(words, size), argv);
	free(words);
}

const char *printed(const struct ledger *ledger, enum period period, const char *arguments)
{
	static char *text;
	static size_t size;
	struct options options;
	struct output output = { .host = "node7" };
	struct report report = {
		.selection = &options.selection,
		.period = period,
		.time = { 86400 + 3723, 45000000 },
		.interval_ns = 2 * NS_PER_SECOND,
	};

	setenv("TZ", "UTC", 1);
	text_init();
	parse(&options, arguments);
	free(text);
	output.file = must(open_memstream(&text, &size));
	output.columns = options.columns;
	report_add(&report, ledger);
	options.format->print(&output, &report, report_sort(&report));
	fclose(output.file);
	report_free(&report);
	options_free(&options);
	return text;
}

uint64_t any_number(void)
{
	static unsigned short state[3] = { 1, 2, 3 };
	uint64_t high = (uint32_t)jrand48(state), low = (uint32_t)jrand48(state);

	return (high << 32 | low) >> nrand48(state) % 64;
}
