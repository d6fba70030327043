// SPDX-License-Identifier: GPL-2.0-only
/* What ixstat run prints. */
#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>

#include "analysis/runs.h"
#include "cmd/run/outcome.h"
#include "cmd/run/run.h"
#include "fake/trace.h"
#include "harness.h"
#include "lib/intern.h"
#include "lib/text.h"

#define HOSTILE	"a\n\x1b[2J\"\\\xff\xe2\x80\xae"

static char *text;
static size_t text_size;

static FILE *capture(void)
{
	free(text);
	return must(open_memstream(&text, &text_size));
}

static const char *report(const struct profile *profile, const struct outcome_style *style)
{
	const struct run_facts facts = {
		.ended = true,
		.command = (char *[]){ "make", "all", NULL },
		.status = 2 << 8,
		.elapsed_ns = 1500000000,
	};
	struct outcome outcome = { .facts = &facts, .profile = profile };
	FILE *file = capture();

	gaps_of_run(&outcome.gaps, profile, true, &(struct thresholds){});
	if (style)
		outcome_print_text(file, &outcome, style);
	else
		outcome_print_json(file, &outcome);
	fclose(file);
	gaps_free(&outcome.gaps);
	return text;
}

/* The value at a JSON pointer, or NULL if the line is not strict JSON. */
static const char *json_at(const char *line, const char *pointer)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *whole, *part;
	const char *value = NULL;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	whole = json_tokener_parse_ex(tokener, line, (int)strcspn(line, "\n"));
	if (whole && !json_pointer_get(whole, pointer, &part))
		value = intern(part ? json_object_get_string(part) : "null");
	json_object_put(whole);
	json_tokener_free(tokener);
	return value ?: "(invalid)";
}

static struct profile *trace_a_build(void)
{
	struct counts *counts;

	fake_trace_start(PROFILE_MAX_USES);
	counts = &first_thread()->counts;
	*counts = (struct counts){
		.measured = ~BIT(IXSTAT_LCK_NS),
		.of = { [IXSTAT_SYSCL] = 2100, [IXSTAT_WRITES] = 2000, [IXSTAT_SMALL_WRITES] = 2000,
			[IXSTAT_WRITE_BYTES] = 2000, [IXSTAT_READS] = 20, [IXSTAT_READ_BYTES] = 81920,
			[IXSTAT_OPENS] = 2, [IXSTAT_MISSES] = 3, [IXSTAT_USR_NS] = 1200000000 },
	};
	CALL(WRITE, .name = fake_open("/work/log", 1, O_WRONLY), .result = 1, .step = 1, .count = 2000);
	for (int i = 0; i < 2; i++) {
		fake_thread(first_thread(), 200 + i, 200 + i, "cc");
		CALL(OPEN, .name = path_name(intern_printf("/include/%d.h", i)), .result = -ENOENT);
	}
	CALL(PREAD, .name = fake_open("/work/table", 2, 0), .result = 4096, .step = 9000, .count = 20);
	CALL(STAT, .name = path_name("/etc/absent"), .result = -ENOENT);
	fake_exit(fake_thread(first_thread(), 300, 300, "daemon"), IXSTAT_ENDED_STOP, 0);
	return fake_trace_finish();
}

TEST(the_text_report)
{
	EXPECT_STREQ("\n"
		     "ixstat run: make all\n"
		     "exited with 2 after 1.5s: 4 processes, 2 files, 2100 system calls\n"
		     "Note: 1 process left running; see --linger.\n"
		     "Note: the module did not measure what lock-contention needs.\n"
		     "\n"
		     "No findings in what ixstat could see.\n"
		     "\n"
		     "On a CPU: 1.2s user, 0 system\n"
		     "Waiting:  0 for files, - on futexes, 0 for a CPU\n"
		     "\n"
		     " time calls  mean  KIND\n"
		     "2.0ms  2000 1.0us  writes of 2000 bytes: 2000 small, 0 random\n"
		     " 20us    20 1.0us  reads of 81920 bytes: 0 small, 19 random\n"
		     "3.0us     3 1.0us  misses\n"
		     "2.0us     2 1.0us  opens\n"
		     "\n"
		     " time reads rbyte write wbyte other  FILE\n"
		     "2.0ms     0     0  2000  2000     1  /work/log\n"
		     " 21us    20 81920     0     0     1  /work/table (random)\n"
		     "\n"
		     " time  miss names  NOT FOUND\n"
		     "2.0us     2     2  /include/*\n"
		     "1.0us     1     1  /etc/absent\n"
		     "\n"
		     "  cpu files calls rbyte wbyte  PROCESS\n"
		     " 1.2s 2.0ms  2025 81920  2000  sh 100\n"
		     "    0  24us     0     0     0    cc x2\n"
		     "                               and 1 more\n"
		     "\n"
		     "It depended on 0 programs, 0 libraries and 1 input; --all lists them.\n",
		     report(trace_a_build(), &(struct outcome_style){ .top = 2, .width = 80 }));
}

TEST(the_json_report)
{
	static const char *const expected[][2] = {
		{ "/command/1", "all" }, { "/exit_code", "2" }, { "/signal", "null" },
		{ "/total/small_writes", "2000" }, { "/total/lck_ns", "null" },
		{ "/files/0/path", "/work/log" }, { "/files/0/write_sizes/1", "2000" },
		{ "/files/0/reads", "0" }, { "/files/0/fstype", "ext4" },
		{ "/files/1/random_reads", "19" }, { "/files/1/processes/0/pid", "201" },
		{ "/files/1/time_ns_of/reads", "20000" }, { "/files/1/times/512", "21" },
		{ "/files/2/state", "missing" }, { "/files/2/misses", "1" },
		{ "/processes/0/parent", "null" }, { "/processes/2/parent", "0" },
		{ "/processes/3/state", "running" }, { "/processes/3/exit_code", "null" },
		{ "/dependencies/0/path", "/work/table" }, { "/losses/left_running", "1" },
	};

	report(trace_a_build(), NULL);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		EXPECT_STREQ(expected[i][1], json_at(text, expected[i][0]));
}

static void trace_hostile_names(const char *padding)
{
	const char *path = intern_printf("/%s" HOSTILE, padding);
	struct trace_thread *thread = first_thread();

	for (int depth = 1; depth < 30; depth++)
		thread = fake_thread(thread, 4000000 + depth, 4000000 + depth, HOSTILE);
	CALL(ARGUMENTS, .name = text_name(path, strlen(path)));
	CALL(WRITE, .name = deleted_name(path, 1), .result = INT32_MAX, .count = BIT(32));
	CALL(STAT, .name = path_name(intern_printf("%s/x", path)), .result = -ENOENT);
	fake_exit(thread, IXSTAT_ENDED_EXIT, SIGSEGV);
}

/* 0 if any byte is not plain. */
static size_t widest_line(const char *lines)
{
	size_t widest = 0, width = 0;

	for (; *lines; lines++) {
		if (*lines != '\n' && (*lines < ' ' || *lines > '~'))
			return 0;
		width = *lines == '\n' ? 0 : width + 1;
		widest = max_u64(widest, width);
	}
	return widest;
}

TEST(hostile_names_stay_text_and_fit)
{
	const struct outcome_style style = { .top = 100, .sizes = true, .width = 80 };
	struct profile *profile = fake_trace_start(PROFILE_MAX_USES);

	trace_hostile_names(intern_printf("%0200d", 0));
	fake_trace_finish();
	profile->status.lost_calls = profile->status.lost_records = UINT64_MAX;
	profile->status.missed = profile->overflowed_calls = profile->folded_calls = UINT64_MAX;
	EXPECT_EQ(80, widest_line(report(profile, &style)));
	EXPECT_STREQ("a\n\x1b[2J\"\\\\xff\\xe2\\x80\\xae",
		     json_at(report(profile, NULL), "/processes/1/comm"));
}

static const char *events(bool json, void (*tell)(const char *path), const char *path)
{
	struct profile *profile = fake_trace_start(PROFILE_MAX_USES);
	struct event_printer printer;
	FILE *file = capture();

	event_printer_init(&printer, &profile->sink, file, json);
	fake_redirect(&printer.filter.sink);
	tell(path);
	fake_trace_finish();
	fclose(file);
	return text;
}

static void trace_calls(const char *path)
{
	CALL(OPEN, .name = path_name("/link"), .other = file_name(path, 1), .result = 3,
	     .argument = O_WRONLY | O_APPEND);
	CALL(WRITE, .name = deleted_name(path, 1), .argument = 10, .result = 5);
	CALL(STAT, .name = path_name(path), .result = -ENOENT);
	CALL(ARGUMENTS, .name = text_name("ls\0-l", 6));
}

TEST(events_are_a_line_each)
{
	EXPECT_STREQ("    seconds     TID  took  EVENT\n"
		     "   0.000000     100 1.0us  open /link -> /f write-only,append = 3\n"
		     "   0.000001     100 1.0us  write /f (deleted) at 10 = 5\n"
		     "   0.000002     100 1.0us  stat /f = ENOENT\n"
		     "   0.000003     100 1.0us  arguments ls -l\n"
		     "   0.000004     100        end sh, exited with 0\n",
		     events(false, trace_calls, "/f"));
	events(true, trace_calls, "/f");
	EXPECT_STREQ("/f", json_at(text, "/other"));
	EXPECT_STREQ("5", json_at(strchr(text, '\n') + 1, "/result"));
}

TEST(hostile_events_stay_text)
{
	EXPECT_LT(0, widest_line(events(false, trace_hostile_names, "")));
	for (const char *line = events(true, trace_hostile_names, ""); *line;
	     line = strchr(line, '\n') + 1)
		EXPECT_STRNE("(invalid)", json_at(line, "/event"));
}

/* Listing a directory that has been removed fails with ENOENT too. */
TEST(a_timeline_has_the_same_misses_as_the_tables)
{
	struct trace_name name = { .kind = IXSTAT_NAME_PATH };
	struct trace_call call = { .op = IXSTAT_OP_STAT, .name = &name, .result = -ENOENT };

	EXPECT_EQ(SERIES_MISSES, series_of(&call));
	name.kind = IXSTAT_NAME_DELETED;
	call.op = IXSTAT_OP_READDIR;
	EXPECT_EQ(SERIES_METADATA, series_of(&call));
}
