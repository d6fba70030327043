// SPDX-License-Identifier: GPL-2.0-only
/* Findings, on fake traces and counters whose costs are round numbers. */
#include <fcntl.h>
#include <json-c/json.h>
#include <sys/param.h>

#include "analysis/findings/findings.h"
#include "analysis/findings/gaps.h"
#include "cli/config.h"
#include "fake/snapshot.h"
#include "fake/trace.h"
#include "harness.h"
#include "lib/intern.h"
#include "lib/text.h"

#define CALL_NS		950
#define NFS		2
#define MS		1000000ULL

/* With CALL_NS, each call costs a microsecond. */
static const struct node_facts node = {
	.cpus = 4, .small_bytes = 4096, .syscall_ns = 100, .switch_ns = 2000, .timing_ns = 50,
	.page_read_ns = 200, .page_write_ns = 400, .mitigations = "Meltdown: PTI",
};

static struct trace_thread *thread;
static struct profile *profile;
static struct list findings;
static struct ledger ledger;
static const char *settings;

static const struct thresholds *thresholds(void)
{
	static struct thresholds parsed;

	parsed = thresholds_parse(settings);
	return &parsed;
}

static void begin_process(uint64_t cpu_ns)
{
	uint32_t pid = thread ? thread->pid + 1 : 101;

	if (!thread)
		profile = fake_trace_start(PROFILE_MAX_USES);
	thread = fake_thread(first_thread(), pid, pid, "app");
	thread->counts = (struct counts){ .measured = UINT64_MAX, .of[IXSTAT_USR_NS] = cpu_ns };
}

static struct trace_name *placed(struct trace_name *name)
{
	if (!strncmp(name->text, "/nfs", 4))
		name->dev = NFS;
	return name;
}

static void happen(struct trace_call call)
{
	call.count = call.count ?: 1;
	call.took_ns = call.count * (call.longest_ns ?: CALL_NS);
	thread->counts.of[IXSTAT_SYSCL] += call.count;
	thread->counts.of[IXSTAT_WRITES] += call.op == IXSTAT_OP_WRITE ? call.count : 0;
	fake_call(call);
}

#define HAPPEN(id, ...)	happen((struct trace_call){ .op = IXSTAT_OP_##id, __VA_ARGS__ })
#define PATH(...)	placed(path_name(intern_printf(__VA_ARGS__)))

static struct trace_name *opened(const char *path, uint64_t flags, uint64_t size)
{
	struct trace_name *file = placed(file_name(path, (uintptr_t)intern(path)));

	file->size = size;
	HAPPEN(OPEN, .name = PATH("%s", path), .other = file, .argument = flags, .result = 3);
	return file;
}

static void write_records(const char *path, uint64_t flags, uint64_t count, int64_t size)
{
	HAPPEN(WRITE, .name = opened(path, flags, 0), .count = count, .result = size, .step = size);
}

static const char *codes(void)
{
	const struct finding *finding;
	const char *text = "";

	list_for_each(finding, &findings)
		text = intern_printf("%s%s%s", text, *text ? " " : "", finding->code);
	return text;
}

static const char *judge_run(void)
{
	profile_describe_volume(profile, &(struct volume){ NFS, "nfs4", "/nfs", true, NULL });
	findings_of_run(&findings, fake_trace_finish(), &node, thresholds());
	thread = NULL;
	return codes();
}

#define EXPECT_RUN(expected)	do { findings_free(&findings); ASSERT_STREQ(expected, judge_run()); } while (0)
#define WORST			((const struct finding *)findings.items[0])

TEST(small_writes_cost_their_time_and_the_way_into_the_kernel)
{
	begin_process(100 * MS);
	write_records("/log", 0, 40960, 1);
	EXPECT_RUN("small-writes");
	EXPECT_EQ(40960, WORST->count);
	EXPECT_EQ(40960 * 1000, WORST->lost_ns);
	EXPECT_EQ(40960 * 1000 - 10 * (1000 + node.page_write_ns), WORST->saving_ns);
	EXPECT_EQ(101, WORST->pid);
	EXPECT_STREQ("/log", WORST->path);
}

static void wait_for_cpu(uint64_t cpu_ns, uint64_t lat_ns)
{
	begin_process(cpu_ns);
	thread->counts.of[IXSTAT_LAT_NS] = lat_ns;
	thread->counts.of[IXSTAT_CSW] = 1000;
	thread->counts.of[IXSTAT_ICSW] = 1000;
}

TEST(waiting_for_the_reader_is_not_the_jobs_fault)
{
	wait_for_cpu(100 * MS, 100 * MS);
	profile->reader_ns = 100 * MS;
	EXPECT_RUN("");

	/* Two that share one CPU with the reader each wait for it, and for one another. */
	for (int i = 0; i < 2; i++)
		wait_for_cpu(100 * MS, 300 * MS);
	profile->reader_ns = 200 * MS;
	EXPECT_RUN("oversubscribed");
	EXPECT_EQ(200, (WORST->lost_ns + MS / 2) / MS);
	EXPECT_EQ(400 * MS, WORST->busy_ns);
}

TEST(both_the_count_and_the_share_are_needed)
{
	static const struct { uint64_t writes, cpu_ns; const char *codes; } cases[] = {
		{ 1000, 100 * MS, "small-writes" }, { 999, MS, "" }, { 1000, 101 * MS, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin_process(cases[i].cpu_ns);
		write_records("/log", 0, cases[i].writes, 1);
		EXPECT_RUN(cases[i].codes);
	}
}

TEST(waste_is_summed_over_processes_and_files)
{
	for (int i = 0; i < 200; i++) {
		begin_process(MS / 10);
		write_records(intern_printf("/log%d", i), 0, i == 7 ? 11 : 10, 1);
	}
	EXPECT_RUN("small-writes");
	EXPECT_EQ(2001, WORST->count);
	EXPECT_EQ(200, WORST->processes);
	EXPECT_EQ(200, WORST->files);
	EXPECT_EQ(108, WORST->pid);
	EXPECT_STREQ("/log7", WORST->path);
}

TEST(small_files_written_whole_are_no_fault)
{
	begin_process(10 * MS);
	for (int i = 0; i < 3000; i++)
		write_records(intern_printf("/copy/%d", i), IXSTAT_OPEN_CREATED, 1, 100);
	EXPECT_RUN("");
}

TEST(one_cause_is_one_finding)
{
	begin_process(MS);
	write_records("/journal", O_DSYNC, 50000, 10);
	EXPECT_RUN("sync-heavy");

	begin_process(MS);
	for (int i = 0; i < 3000; i++)
		write_records("/nfs/log", O_APPEND, 1, 10);
	EXPECT_RUN("reopen");
	EXPECT_STREQ("/nfs", WORST->mount);
}

TEST(two_causes_are_two_findings_and_the_dearer_is_first)
{
	struct trace_name *file;

	begin_process(10 * MS);
	file = opened("/log", 0, 0);
	HAPPEN(WRITE, .name = file, .count = 5000, .result = 1, .step = 1);
	HAPPEN(SYNC, .name = file, .count = 60, .longest_ns = MS / 20);
	EXPECT_RUN("small-writes sync-heavy");
}

static void read_whole(uint64_t call_ns)
{
	HAPPEN(READ, .name = opened("/table", 0, 1 << 20), .count = 16, .result = 65536,
	       .step = 65536, .longest_ns = call_ns);
}

TEST(the_cold_first_pass_is_no_part_of_rereading)
{
	for (int apart = 0; apart < 2; apart++) {
		begin_process(0);
		read_whole(100 * MS);
		for (int pass = 0; pass < 10; pass++) {
			if (apart)
				begin_process(0);
			read_whole(MS);
		}
		EXPECT_RUN("reread");
		EXPECT_EQ(10 << 20, WORST->bytes);
		EXPECT_EQ(160, WORST->saving_ns / MS);
	}
}

TEST(nor_are_the_cold_pages_that_a_linker_reads_out_of_order)
{
	struct trace_name *file;

	begin_process(500 * MS);
	file = opened("/libc.a", 0, 1 << 20);
	HAPPEN(READ, .name = file, .count = 2, .result = 4096, .step = 255 * 4096);
	HAPPEN(READ, .name = file, .count = 256, .result = 4096, .step = 4096, .longest_ns = MS);
	for (int pass = 0; pass < 5; pass++)
		HAPPEN(READ, .name = file, .count = 256, .result = 4096, .step = 4096);
	EXPECT_RUN("");
}

TEST(scratch_is_what_was_made_and_deleted_on_a_shared_file_system)
{
	static const struct { const char *directory; bool deleted, linked; const char *codes; } cases[] = {
		{ "/nfs", true, false, "shared-temp" }, { "/tmp", true, false, "" },
		{ "/nfs", false, false, "" }, { "/nfs", true, true, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin_process(MS);
		for (int file = 0; file < 100; file++) {
			const char *path = intern_printf("%s/%d", cases[i].directory, file);

			write_records(path, IXSTAT_OPEN_CREATED, 1, 8192);
			if (cases[i].linked)
				HAPPEN(LINK, .name = PATH("%s", path), .other = PATH("%s.kept", path));
			if (cases[i].deleted)
				HAPPEN(UNLINK, .name = PATH("%s", path));
		}
		EXPECT_RUN(cases[i].codes);
	}
}

TEST(a_journal_is_no_scratch)
{
	begin_process(MS);
	for (int i = 0; i < 40; i++) {
		struct trace_name *file = opened(intern_printf("/nfs/%d", i), IXSTAT_OPEN_CREATED, 0);

		HAPPEN(WRITE, .name = file, .result = 8192);
		HAPPEN(SYNC, .name = file);
		HAPPEN(UNLINK, .name = PATH("/nfs/%d", i));
	}
	EXPECT_RUN("");
}

TEST(cold_pages_must_be_fetched_in_any_order)
{
	for (int cold = 0; cold < 2; cold++) {
		begin_process(MS);
		HAPPEN(PREAD, .name = opened("/table", 0, 0), .count = 2001, .result = 4096,
		       .step = 65536, .longest_ns = cold ? MS : CALL_NS);
		EXPECT_RUN("random-io");
		EXPECT_EQ(2000 * (node.page_read_ns + cold * node.page_write_ns),
			  WORST->lost_ns - WORST->saving_ns);
	}
}

TEST(scattered_calls_are_named_by_their_direction)
{
	begin_process(MS);
	HAPPEN(PWRITE, .name = opened("/table", 0, 0), .count = 2000, .result = 10, .step = 65536);
	EXPECT_RUN("random-io");
	EXPECT_STREQ("2000 writes of 10 bytes on average, at scattered offsets.", WORST->evidence);
}

TEST(a_walk_is_a_storm_only_if_long_and_on_a_shared_file_system)
{
	static const struct { const char *directory; int files; const char *codes; } cases[] = {
		{ "/nfs", 11000, "metadata-storm" }, { "/nfs", 9000, "" }, { "/usr", 11000, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin_process(10 * MS);
		for (int file = 0; file < cases[i].files; file++)
			HAPPEN(STAT, .name = PATH("%s/%d", cases[i].directory, file));
		EXPECT_RUN(cases[i].codes);
	}
}

static void set_variable(const char *name, const char *directory, int count)
{
	const char *text = intern_printf("%s=", name);

	for (int i = 0; i < count; i++)
		text = intern_printf("%s%s%s%d/", text, i ? ":" : "", directory, i);
	if (!thread->counts.of[IXSTAT_SYSCL])
		HAPPEN(EXEC, .name = PATH("/app"));
	HAPPEN(VARIABLE, .name = text_name(text, strlen(text)));
}

static void miss(const char *directory, int directories, const char *name, uint64_t count)
{
	for (int i = 0; i < directories; i++)
		HAPPEN(OPEN, .name = PATH("%s%d/%s", directory, i, name), .result = -ENOENT, .count = count);
}

TEST(a_trawl_names_the_directory_whose_move_wins_most)
{
	begin_process(10 * MS);
	set_variable("PATH", "/opt/", 30);
	set_variable("LD_LIBRARY_PATH", "/opt/", 30);
	miss("/opt/", 20, "libbig.so.1", 100);
	miss("/opt/", 25, "librare.so", 4);
	EXPECT_RUN("path-trawl");
	EXPECT_STREQ("LD_LIBRARY_PATH", WORST->variable);
	EXPECT_STREQ("/opt/20", WORST->directory);
	EXPECT_EQ(2100, WORST->count);
}

TEST(python_trawls_without_a_miss)
{
	begin_process(10 * MS);
	set_variable("PYTHONPATH", "/opt/", 30);
	for (int i = 0; i <= 20; i++)
		HAPPEN(STAT, .name = PATH("/opt/%d", i), .count = 100);
	for (int i = 0; i < 100; i++)
		opened(intern_printf("/opt/20/__pycache__/%d.pyc", i), 0, 0);
	EXPECT_RUN("path-trawl");
	EXPECT_STREQ("PYTHONPATH", WORST->variable);
	EXPECT_STREQ("/opt/20", WORST->directory);
}

TEST(a_move_that_wins_little_is_not_the_advice)
{
	begin_process(10 * MS);
	set_variable("PYTHONPATH", "/opt/", 30);
	for (int i = 0; i < 30; i++)
		HAPPEN(STAT, .name = PATH("/opt/%d", i), .count = 100 + (i == 3));
	opened("/opt/29/solver.py", 0, 0);
	EXPECT_RUN("path-trawl");
	EXPECT_STREQ("Take the 29 directories where nothing was found out of $PYTHONPATH, above all /opt/3. "
		     "Give each program only those that it needs.", WORST->advice);
}

TEST(a_short_path_is_a_trawl_only_on_a_shared_file_system)
{
	for (int shared = 0; shared < 2; shared++) {
		begin_process(50 * MS);
		set_variable("PATH", shared ? "/nfs/" : "/usr/", 6);
		miss(shared ? "/nfs/" : "/usr/", 3, "sed", 1000);
		EXPECT_RUN(shared ? "path-trawl" : "");
	}
}

TEST(names_reach_neither_the_terminal_nor_a_parser_as_code)
{
	struct json_object *parsed;
	size_t size;
	char *text;
	FILE *file = open_memstream(&text, &size);

	text_init();
	begin_process(10 * MS);
	write_records("/a\033[2J\n\"\xff", 0, 5000, 1);
	EXPECT_RUN("small-writes");
	findings_print(file, &findings);
	fclose(file);
	EXPECT_NE(NULL, strstr(text, "small-writes: 5.0ms lost, 50% of busy time; a fix would win about 5.0ms\n"
			       "    who   app (pid 101)\n"
			       "    where /a\\x1b[2J\\x0a\"\\xff\n"
			       "    what  5000 writes of 1 byte on average.\n")) TH_LOG("%s", text);
	free(text);

	file = open_memstream(&text, &size);
	findings_put(&(struct jsonl){ .file = file }, NULL, &findings);
	fclose(file);
	parsed = json_tokener_parse(text);
	EXPECT_STREQ("/a\033[2J\n\"\\xff", json_object_get_string(
		     json_object_object_get(json_object_array_get_idx(parsed, 0), "path")));
	json_object_put(parsed);
	free(text);
}

TEST(thresholds_are_settings)
{
	static const struct { const char *setting, *codes; } cases[] = {
		{ "Small-Writes.Count = 50", "" }, { "small-writes.share = \"0.25 %\"", "small-writes" },
		{ "small-writes.rate = 2000000", "" }, { "small-writes.rate = 1000000", "small-writes" },
		{ "small-writes = OFF # noise", "" }, { "small-writes = on", "small-writes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *path = file_of(intern_printf("[findings]\r\n%s\r\n", cases[i].setting));

		settings = config_load_over(settings, path).lines;
		begin_process(10 * MS);
		write_records("/log", 0, 50, 1);
		EXPECT_RUN(cases[i].codes);
	}
}

/* A job of one process, whose threads each have @counts. */
static const char *judge_job(struct counts counts, int threads)
{
	struct row job = cgroup_row(1, 0, "/a.scope", 0), process = process_row(1, 7, "app", 0);

	counts.measured = counts.measured ?: UINT64_MAX;
	process.counts = (struct counts){};
	ledger_free(&ledger);
	next_snapshot(&ledger);
	for (int i = 0; i < threads; i++) {
		struct row task = { process.label, counts };

		task.label.kind = IXSTAT_KIND_TASK;
		task.label.serial = 2 + i;
		put_row(&ledger, task);
		counts_add(&process.counts, &counts);
	}
	job.counts = process.counts;
	put_row(&ledger, job);
	put_row(&ledger, process);
	findings_free(&findings);
	findings_of_jobs(&findings, &ledger, &(struct selection){}, NS_PER_SECOND, &node, thresholds());
	return codes();
}

#define HAS(id)	.of[IXSTAT_##id]
#define EXPECT_JOB(expected, threads, ...) \
	ASSERT_STREQ(expected, judge_job((struct counts){ __VA_ARGS__ }, threads))

TEST(wakeups_are_no_storm_and_nor_is_what_was_not_measured)
{
	EXPECT_JOB("xcal-storm", 1, HAS(USR_NS) = 100 * MS, HAS(XCAL) = 9000, HAS(WAKEUPS) = 1000);
	EXPECT_EQ(8000, WORST->count);
	EXPECT_JOB("", 1, HAS(USR_NS) = 100 * MS, HAS(XCAL) = 9000, HAS(WAKEUPS) = 9000);
	EXPECT_JOB("", 1, HAS(USR_NS) = 100 * MS, HAS(XCAL) = 9000, .measured = ~BIT(IXSTAT_XCAL));
}

/* One CPU is shared by the job's "app" and by a second process, which runs as long. */
static const char *judge_job_beside(const char *comm)
{
	struct row job = cgroup_row(1, 0, "/a.scope", 0);
	struct row processes[] = { process_row(1, 7, "app", 0), process_row(2, 8, comm, 0) };

	ledger_free(&ledger);
	next_snapshot(&ledger);
	job.counts = (struct counts){};
	for (int i = 0; i < 2; i++) {
		processes[i].counts = (struct counts){
			.measured = UINT64_MAX, HAS(USR_NS) = 100 * MS, HAS(LAT_NS) = 100 * MS,
			HAS(CSW) = 1000, HAS(ICSW) = 1000,
		};
		counts_add(&job.counts, &processes[i].counts);
	}
	put_row(&ledger, job);
	for (int i = 0; i < 2; i++)
		put_row(&ledger, processes[i]);
	findings_free(&findings);
	findings_of_jobs(&findings, &ledger, &(struct selection){}, NS_PER_SECOND, &node, thresholds());
	return codes();
}

TEST(counters_do_not_blame_a_job_for_the_reader_of_its_trace)
{
	ASSERT_STREQ("oversubscribed", judge_job_beside("other"));
	EXPECT_EQ(200 * MS, WORST->lost_ns);
	ASSERT_STREQ("", judge_job_beside(READER_COMM));
}

static size_t gaps_of_jobs_beside(const char *path, char *job, char *another)
{
	struct row step = cgroup_row(1, 1000, path, 1), expired = cgroup_row(0, 1000, OTHER, 1);
	struct selection filter = {};
	struct gaps gaps = {};
	size_t count;

	step.counts.measured = UINT64_MAX;
	expired.label.exited = 1;
	ledger_free(&ledger);
	next_snapshot(&ledger);
	put_row(&ledger, step);
	put_row(&ledger, expired);
	if (job)
		list_add(&filter.jobs, job);
	if (another)
		gaps_of_named_job(&gaps, &ledger, another);
	gaps_of_jobs(&gaps, &ledger, &filter, true, thresholds());
	count = gaps.reasons.length;
	gaps_free(&gaps);
	free(filter.jobs.items);
	return count;
}

#define BATCH_STEP	"/slurmstepd.scope/job_7/step_batch/user/task_0"

TEST(expired_rows_are_a_gap_unless_the_jobs_batch_step_is_listed)
{
	EXPECT_EQ(0, gaps_of_jobs_beside(BATCH_STEP, "7", NULL));
	EXPECT_EQ(1, gaps_of_jobs_beside("/slurmstepd.scope/job_7/step_3/user/task_0", "7", NULL));
	EXPECT_EQ(1, gaps_of_jobs_beside(BATCH_STEP, NULL, NULL));
}

TEST(each_job_that_is_named_must_be_seen)
{
	EXPECT_EQ(0, gaps_of_jobs_beside(BATCH_STEP, "7", "slurm:*"));
	EXPECT_EQ(1, gaps_of_jobs_beside(BATCH_STEP, "7", "999"));
}

/* As after a pause: one job's cgroup has gone, and the processes of both jobs have. */
TEST(processes_that_were_never_read_count_once)
{
	struct row rows[] = { cgroup_row(0, 0, OTHER, 0), cgroup_row(2, 0, "/a.scope", 0),
			      process_row(UNSEEN_SERIAL, NO_ID, OTHER, 0) };
	const uint64_t writes[] = { 20000, 3000, 23000 };
	const struct finding *finding;
	uint64_t found = 0;

	rows[2].label.cgroup = 0;
	ledger_free(&ledger);
	next_snapshot(&ledger);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		rows[i].counts = (struct counts){
			.measured = UINT64_MAX, HAS(SYS_NS) = writes[i] * 10000, HAS(SYSCL) = writes[i],
			HAS(WRITES) = writes[i], HAS(SMALL_WRITES) = writes[i], HAS(WRITE_BYTES) = writes[i],
		};
		rows[i].counts.sizes[WRITE_SIZES][1] = writes[i];
		put_row(&ledger, rows[i]);
	}
	findings_free(&findings);
	findings_of_jobs(&findings, &ledger, &(struct selection){}, NS_PER_SECOND, &node, thresholds());
	list_for_each(finding, &findings)
		found += finding->count;
	EXPECT_EQ(23000, found);
}

TEST(one_synchronous_file_does_not_speak_for_its_folded_directory)
{
	for (int folded = 0; folded < 2; folded++) {
		profile = fake_trace_start(folded ? 1 : PROFILE_MAX_USES);
		thread = first_thread();
		begin_process(MS);
		opened("/first", 0, 0);
		write_records("/d/journal", O_DSYNC, folded ? 1 : 100, 8192);
		write_records("/d/data", 0, 100, 8192);
		EXPECT_RUN(folded ? "" : "sync-heavy");
		EXPECT_EQ(folded, !!profile->folded_calls);
	}
}

TEST(a_search_path_that_found_no_room_leaves_its_rule_undecided)
{
	for (int tight = 0; tight < 2; tight++) {
		const char *value = intern_printf("PATH=/%020000d", 0);
		struct gaps gaps = {};

		fake_trace_start_within(PROFILE_MAX_USES, tight ? 64 << 10 : 0);
		first_thread()->counts = (struct counts){ .measured = UINT64_MAX, HAS(MISSES) = 1000 };
		CALL(VARIABLE, .name = text_name(value, strlen(value)));
		gaps_of_run(&gaps, fake_trace_finish(), true, thresholds());
		EXPECT_EQ(tight ? BIT(RULE_PATH_TRAWL) : 0, gaps.undecided);
		gaps_free(&gaps);
	}
}

TEST(a_repeated_reason_is_not_one_more_gap)
{
	struct gaps gaps = {};

	for (int i = 0; i < 24; i++)
		gaps_add(&gaps, intern_printf("%d", i % 12));
	EXPECT_EQ(12, gaps.reasons.length);
	for (int i = 0; i < 24; i++)
		gaps_add(&gaps, intern_printf("%d", i));
	ASSERT_EQ(13, gaps.reasons.length);
	EXPECT_STREQ("there are more such gaps", gaps.reasons.items[12]);
	gaps_free(&gaps);
}

TEST(an_idle_pool_is_not_contention)
{
	EXPECT_JOB("lock-contention", 8, HAS(USR_NS) = 100 * MS, HAS(LCK_NS) = 900 * MS, HAS(CSW) = 1000,
		   HAS(FUTEX_WOKEN) = 1000, HAS(FUTEX_WAKES) = 3000);
	EXPECT_EQ(7200 * MS, WORST->lost_ns);
	EXPECT_TRUE(WORST->overlapping);
	EXPECT_JOB("", 8, HAS(USR_NS) = 100 * MS, HAS(LCK_NS) = 900 * MS, HAS(CSW) = 1000,
		   HAS(FUTEX_WOKEN) = 10, HAS(FUTEX_WAKES) = 10);
	/* The holder sleeps. Then two pools, whose workers pass a lock around. */
	EXPECT_JOB("lock-contention", 8, HAS(USR_NS) = 10 * MS, HAS(LCK_NS) = 900 * MS,
		   HAS(CSW) = 200, HAS(FUTEX_WOKEN) = 100, HAS(FUTEX_WAKES) = 101);
	EXPECT_JOB("", 8, HAS(USR_NS) = 10 * MS, HAS(LCK_NS) = 900 * MS, HAS(CSW) = 200,
		   HAS(FUTEX_WOKEN) = 100, HAS(FUTEX_WAKES) = 200);
	EXPECT_JOB("", 8, HAS(USR_NS) = 10 * MS, HAS(LCK_NS) = 900 * MS, HAS(CSW) = 101,
		   HAS(FUTEX_WOKEN) = 100, HAS(FUTEX_WAKES) = 101);
}

TEST(nor_is_a_pool_whose_tasks_sleep_and_whose_feeder_does_not_wait)
{
	const struct counts worker = { HAS(LCK_NS) = 900 * MS, HAS(CSW) = 300, HAS(FUTEX_WOKEN) = 100 };
	struct contention contention = {};

	for (int i = 0; i < 8; i++)
		contention_add(&contention, &worker);
	EXPECT_GT(contention_ns(&contention), 0);
	contention_add(&contention, &(struct counts){ HAS(CSW) = 800, HAS(FUTEX_WOKEN) = 800 });
	EXPECT_EQ(0, contention_ns(&contention));
}

TEST(a_mount_is_named_only_if_it_must_have_had_a_part)
{
	for (uint64_t elsewhere = 999; elsewhere <= 1000; elsewhere++) {
		EXPECT_JOB("reopen", 1, HAS(SYS_NS) = MS, HAS(SYSCL) = 2000, HAS(OPENS) = 1000);
		put_row(&ledger, mount_row(1, 1, "0:52", "tmpfs", 5000));
		put_row(&ledger, mount_row(1, 2, "8:1", "ext4", elsewhere));
		findings_free(&findings);
		findings_of_jobs(&findings, &ledger, &(struct selection){}, NS_PER_SECOND, &node, thresholds());
		ASSERT_STREQ("reopen", codes());
		EXPECT_EQ(elsewhere < 1000, WORST->mount != NULL);
	}
}

TEST(the_tax_names_the_mitigations)
{
	EXPECT_JOB("syscall-tax", 1, HAS(USR_NS) = 100 * MS, HAS(SYSCL) = 500000);
	EXPECT_EQ(50 * MS, WORST->saving_ns);
	EXPECT_FALSE(WORST->overlapping);
	EXPECT_NE(NULL, strstr(WORST->evidence, "Meltdown: PTI"));
}

/* A recording may hold anything. The sanitizers watch the arithmetic. */
TEST(no_counts_win_more_than_they_lose)
{
	size_t seen = 0;

	for (int round = 0; round < 3000; round++) {
		const struct finding *finding;
		struct counts counts = {};
		uint64_t above_ns = UINT64_MAX;

		for (int i = 0; i < NR_SLOTS; i++)
			counts.slots[i] = any_number();
		judge_job(counts, 1 + round % 4);
		list_for_each(finding, &findings) {
			ASSERT_LE(finding->saving_ns, finding->lost_ns);
			ASSERT_LE(finding->lost_ns, MIN(above_ns, finding->busy_ns));
			above_ns = finding->lost_ns;
			seen++;
		}
	}
	EXPECT_GT(seen, 1000);
}
