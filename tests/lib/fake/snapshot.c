// SPDX-License-Identifier: GPL-2.0-only
#include <argz.h>
#include <string.h>

#include "lib/intern.h"
#include "lib/text.h"
#include "snapshot.h"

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

struct row cgroup_row(uint64_t id, uint32_t uid, const char *path, uint64_t csw)
{
	return (struct row){
		.label = { .kind = IXSTAT_KIND_CGROUP, .serial = id << 32 | uid, .cgroup = id,
			   .uid = uid, .path = intern(path) },
		.counts = { .measured = UINT64_MAX, .of[IXSTAT_CSW] = csw },
	};
}

struct row mount_row(uint64_t cgroup, uint64_t serial, const char *dev, const char *type,
		     uint64_t opens)
{
	return (struct row){
		.label = { .kind = IXSTAT_KIND_MOUNT, .cgroup = cgroup, .serial = serial,
			   .dev = intern(dev), .fstype = intern(type), .mounted = 1 },
		.counts = { .measured = FILE_CALLS | BIT(IXSTAT_SMALL_WRITES),
			    .of[IXSTAT_OPENS] = opens },
	};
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
	char *argv[32] = { "ixstat", "--config=/dev/null" }, *words;
	size_t size;

	argz_create_sep(arguments, ' ', &words, &size);
	argz_extract(words, size, argv + 2);
	options_parse(options, 2 + (int)argz_count(words, size), argv, "cpu");
	free(words);
}

const char *printed(const struct ledger *ledger, enum period period, const char *arguments)
{
	static char *text;
	static size_t size;
	struct options options;
	struct output output = {};
	struct report report = {
		.selection = &options.selection,
		.period = period,
		.moment = { "node7", (86400 + 3723) * NS_PER_SECOND + 45000000, 0 },
		.interval_ns = 2 * NS_PER_SECOND,
	};

	text_init();
	parse(&options, arguments);
	free(text);
	output.file = must(open_memstream(&text, &size));
	output.columns = options.columns;
	output.column_set = options.column_set;
	output.sizes = options.sizes;
	report_add(&report, ledger);
	options.format->print(&output, &report, report_sort(&report));
	fclose(output.file);
	report_free(&report);
	options_free(&options);
	return text;
}

const char *rows_of(const char *csv)
{
	static char rows[1024];
	char *at = rows, fields[64];

	*at = '\0';
	for (csv = strchr(csv, '\n'); sscanf(csv, "%*[^,],%*[^,],%*[^,],%63[^\n]", fields) == 1;
	     csv = strchr(csv + 1, '\n'))
		at += sprintf(at, "%s%s", at == rows ? "" : " ", fields);
	return rows;
}
