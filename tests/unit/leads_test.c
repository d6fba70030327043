// SPDX-License-Identifier: GPL-2.0-only
/* Fake jobs under a fake module: with leads they must come to what a full trace does. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "cmd/run/run.h"
#include "harness.h"
#include "profile/profile.h"
#include "record/fields.h"
#include "trace/leads/inference.h"
#include "trace/shape.h"

#define RANKS		12
#define STEPS		40
#define MAX_NAMES	4096

struct made_call {
	enum ixstat_op op;
	uint32_t name;
	uint64_t argument, result;
	int step;
};

struct made_rank {
	struct buffer calls;
	size_t done;
	uint32_t lead, gap_lead;
	__u64 sums[IXSTAT_NR_GAP_SUMS];
};

static struct {
	struct made_rank ranks[RANKS];
	char *names[MAX_NAMES];
	uint64_t positions[MAX_NAMES];
	uint32_t nr_names;
	struct buffer stream, recorded;
	uint64_t now;
	int step;
	bool faults;
} job;

/* Stands in for the module, which muting_update() calls. */
int ioctl(int fd UNUSED, unsigned long command, ...)
{
	const struct ixstat_mute_request *request;
	va_list arguments;

	va_start(arguments, command);
	request = va_arg(arguments, void *);
	va_end(arguments);
	job.ranks[request->tid - 1].lead = request->lead;
	return 0;
}

static void put_number(uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		buffer_add(&job.stream, &(uint8_t){ number | 0x80 }, 1);
	buffer_add(&job.stream, &(uint8_t){ number }, 1);
}

static void put_record(uint8_t type, const char *text, const uint64_t *numbers, size_t count)
{
	uint8_t header[IXSTAT_RECORD_HEADER] = { type };
	size_t start = job.stream.size;

	buffer_add(&job.stream, header, sizeof(header));
	for (size_t i = 0; i < count; i++) {
		if (type == IXSTAT_RECORD_CALLS && i == 2)
			buffer_add(&job.stream, &(uint8_t){ numbers[i] }, 1);
		else
			put_number(numbers[i]);
	}
	if (text) {
		put_number(strlen(text));
		buffer_add(&job.stream, text, strlen(text));
	}
	job.stream.data[start + 1] = job.stream.size - start - IXSTAT_RECORD_HEADER;
}

#define RECORD(type, text, ...) put_record(IXSTAT_RECORD_##type, text, (uint64_t[]){ __VA_ARGS__ }, \
					   sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static uint32_t name(const char *stem, int rank, int step)
{
	char text[64];

	sprintf(text, "/job/%s.%d.%d", stem, rank, step);
	for (uint32_t id = 1; id <= job.nr_names; id++)
		if (!strcmp(job.names[id], text))
			return id;
	job.names[++job.nr_names] = must(strdup(text));
	return job.nr_names;
}

static void make(int rank, enum ixstat_op op, uint32_t file, uint64_t argument, uint64_t result)
{
	buffer_add(&job.ranks[rank].calls, &(struct made_call){ op, file, argument, result, job.step },
		   sizeof(struct made_call));
}

static void make_write(int rank, uint32_t file, uint64_t size)
{
	make(rank, IXSTAT_OP_WRITE, file, job.positions[file], size);
	job.positions[file] += size;
}

/* Two files of one shape are open at once. */
static void checkpoint(int rank, int step, const char *stem, int records)
{
	uint32_t files[] = { name(stem, rank, 2 * step), name(stem, rank, 2 * step + 1) };

	for (int i = 0; i < 2; i++)
		make(rank, IXSTAT_OP_OPEN, files[i], O_WRONLY | IXSTAT_OPEN_CREATED, 4 + i);
	for (int i = 0; i < records; i++)
		make_write(rank, files[i % 3 == 0], 100 + i % 7);
	make_write(rank, name("log", rank, 0), 40);
	for (int i = 0; i < 2; i++)
		make(rank, IXSTAT_OP_CLOSE, files[i], 4 + i, 0);
}

/* It opens nothing, and has its own part of a shared file. */
static void sweep(int rank, int step, int size)
{
	uint64_t offset = rank * BIT(30) + step * 100 * 8192;

	for (int i = 0; i < 100; i++, offset += 8192) {
		make(rank, IXSTAT_OP_PREAD, name("mesh", 0, 0), offset, size);
		make_write(rank, name("log", rank, 0), 8 + i % 5);
		if (i % 10 == 0)
			make(rank, IXSTAT_OP_SEEK, name("mesh", 0, 0), offset, 0);
	}
}

static void in_two_phases(int rank, int step)
{
	bool late = step >= STEPS / 2;

	if (rank % 3 == 0)
		checkpoint(rank, step, late ? "result" : "state", late ? 300 : 150);
	else if (rank % 3 == 1)
		sweep(rank, step, late ? 512 : 4096);
	else if (late)
		checkpoint(rank, step, "image", 90);
	else
		sweep(rank, step, 1000);
}

/* As tests/lib/workloads/spmd.c does. Its log is open too, so that a wrong guess has no file. */
static void solve(int rank, int step)
{
	bool late = step >= 4;
	uint32_t file = name(late ? "field" : "particles", rank, 0);

	if (step == 4)
		make(rank, IXSTAT_OP_CLOSE, name("particles", rank, 0), 4, 0);
	if (step == 0 || step == 4)
		make(rank, IXSTAT_OP_OPEN, file, O_WRONLY | IXSTAT_OPEN_CREATED, 4);
	for (int i = 0; i < 300 && step < 10; i++)
		make_write(rank, file, i % 3 != 1 ? 4 : late ? 80 : 32);
}

/* Likewise, but no open marks the change. */
static void sweep_or_solve(int rank, int step)
{
	bool late = step >= 4;

	if (rank % 2) {
		solve(rank, step);
		return;
	}
	if (!step)
		make(rank, IXSTAT_OP_OPEN, name("particles", rank, 0), O_WRONLY, 4);
	for (int i = 0; i < 100 && step < 10; i++) {
		uint64_t offset = (rank + i % 10 * 64) * 4096UL;

		make(rank, IXSTAT_OP_PREAD, name("mesh", 0, 0), offset, 16);
		make(rank, IXSTAT_OP_PREAD, name("mesh", 0, 0), offset + 16, late ? 256 : 1024);
		make_write(rank, name(late ? "particles" : "log", rank, 0), 24);
	}
}

static void one_goes_its_own_way(int rank, int step)
{
	checkpoint(rank, step, "state", 150);
	if (rank == 5 && step == STEPS / 2)
		make_write(rank, name("log", rank, 0), 77777);
}

static void irregular(int rank, int step UNUSED)
{
	for (int i = 0; i < 100; i++)
		make_write(rank, name("log", rank, 0), 1 + random() % 999);
}

static void end_gap(int rank)
{
	struct made_rank *made = &job.ranks[rank];
	const __u64 *sums = made->sums;

	if (made->gap_lead)
		RECORD(GAP, NULL, rank + 1, job.now, 5, made->gap_lead, sums[0], sums[1], sums[2], sums[3], sums[4]);
	made->gap_lead = 0;
	memset(made->sums, 0, sizeof(made->sums));
}

static bool perform(int rank)
{
	struct made_rank *made = &job.ranks[rank];
	const struct made_call *call = (struct made_call *)made->calls.data + made->done;
	size_t count = made->calls.size / sizeof(*call);
	unsigned int sum;

	if (made->done == count)
		return false;
	sum = sum_of_op(call->op);
	job.now += 10;
	/* A fault comes at any time, and ends no gap. */
	if (job.faults && random() % 50 == 0)
		RECORD(CALLS, NULL, rank + 1, job.now - 5, IXSTAT_OP_FAULT | ~IXSTAT_CALL_OP, 3, 0, 0, 0, 0, 1);
	if (sum == ALWAYS_TRACED || ixstat_gap_calls(made->sums) == IXSTAT_GAP_CALLS)
		end_gap(rank);
	if (sum != ALWAYS_TRACED && !made->gap_lead)
		made->gap_lead = made->lead;
	if (made->gap_lead) {
		made->sums[sum]++;
		made->sums[bytes_sum(sum)] += call->result;
	} else {
		RECORD(CALLS, NULL, rank + 1, job.now, call->op | ~IXSTAT_CALL_OP, 2 * call->name + 1,
		       call->op == IXSTAT_OP_OPEN ? call->name : 0, 2 * call->argument, 2 * call->result, 0, 3);
	}
	if (++made->done == count) {
		job.now += 5;
		end_gap(rank);
		RECORD(END, "", rank + 1, job.now, IXSTAT_ENDED_EXIT, 0);
	}
	return true;
}

/* What the next sink gets. */
struct seen {
	struct trace_sink sink;
	uint64_t hashes[RANKS];		/* of each one's calls, with their names and sizes */
	uint64_t offsets[RANKS];	/* likewise */
	uint64_t calls, bytes, inferred;
	uint32_t leads[RANKS];
	struct trace_status status;
};

static void on_thread(struct trace_sink *sink, struct trace_thread *thread)
{
	((struct seen *)sink)->leads[thread->id % RANKS] = thread->lead_pid;
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	struct seen *seen = (struct seen *)sink;
	uint64_t *hash = &seen->hashes[call->thread->id % RANKS];
	uint64_t *offsets = &seen->offsets[call->thread->id % RANKS];

	if (call->op == IXSTAT_OP_FAULT)
		return;
	for (uint64_t i = 0; i < min_u64(call->count, IXSTAT_GAP_CALLS); i++) {
		*hash = hash_mix(hash_mix(*hash, call->op), call->name ? call->name->inode : 0);
		*hash = hash_mix(*hash, call->result);
		*offsets = hash_mix(*offsets, call->argument + i * call->step);
	}
	seen->calls += call->count;
	seen->bytes += call->count * call->result;
	seen->inferred += call->inferred ? call->count : 0;
}

static void begin_job(void)
{
	job.recorded.size = 0;
	RECORD(MARK, NULL, job.now, 1000000, 0, 0, 0, 0);
	for (uint32_t id = 1; id <= job.nr_names; id++)
		RECORD(NAME, job.names[id], id, IXSTAT_NAME_FILE, 1, id, 0, S_IFREG, 0, 0);
	for (int rank = 0; rank < RANKS; rank++) {
		job.ranks[rank] = (struct made_rank){ .calls = job.ranks[rank].calls };
		RECORD(BEGIN, "solver", rank + 1, job.now, 0, rank + 1, rank + 1, 0);
	}
}

/* Ranks take turns of any length, so that any may be ahead of its lead. */
static void take_turns(void)
{
	for (int rank = 0; rank < RANKS; rank++)
		for (long turn = 1 + random() % 200; turn && perform(rank);)
			turn--;
}

/* STEPS once it has ended. */
static int step_of(int rank)
{
	const struct made_rank *made = &job.ranks[rank];
	const struct made_call *calls = (struct made_call *)made->calls.data;

	return made->done < made->calls.size / sizeof(*calls) ? calls[made->done].step : STEPS;
}

static int slowest_step(void)
{
	int step = STEPS;

	for (int rank = 0; rank < RANKS; rank++)
		step = (int)min_u64(step, step_of(rank));
	return step;
}

/* Ranks run in any order and meet after each step. The reader comes at any moment. */
static void meet_at_barriers(void)
{
	for (long turns = 1 + random() % (1 << random() % 8); turns--;) {
		int rank = (int)(random() % RANKS), step = slowest_step();

		for (long turn = 1 + random() % 600; turn && step_of(rank) == step && perform(rank);)
			turn--;
	}
}

static struct seen trace_scheduled(bool with_leads, void (*run_some)(void))
{
	struct seen seen = { .sink = { on_thread, on_call, on_thread, NULL } };
	struct inference *inference;
	struct trace_decoder *decoder = inference_start(&inference, &seen.sink, with_leads, 0);

	begin_job();
	while (slowest_step() < STEPS) {
		run_some();
		job.now += 10;
		RECORD(MARK, NULL, job.now, 0, 0, 0, 0, 0);
		if (!trace_decode(decoder, job.stream.data, job.stream.size))
			abort();
		buffer_add(&job.recorded, job.stream.data, job.stream.size);
		job.stream.size = 0;
		if (inference)
			muting_update(inference_threads(inference), &(struct tracer){});
	}
	trace_decoder_finish(decoder);
	inference_finish(inference, &seen.status);
	return seen;
}

static struct seen trace_job(bool with_leads)
{
	return trace_scheduled(with_leads, take_turns);
}

static struct seen play_recorded(void)
{
	struct seen seen = { .sink = { on_thread, on_call, on_thread, NULL } };
	struct inference *inference;
	struct trace_decoder *decoder = inference_start(&inference, &seen.sink, true, 0);

	trace_decode(decoder, job.recorded.data, job.recorded.size);
	trace_decoder_finish(decoder);
	inference_finish(inference, &seen.status);
	return seen;
}

static void plan_job(void (*do_step)(int rank, int step))
{
	for (int rank = 0; rank < RANKS; rank++) {
		job.step = 0;
		make(rank, IXSTAT_OP_OPEN, name("log", rank, 0), O_WRONLY, 3);
		for (; job.step < STEPS; job.step++)
			do_step(rank, job.step);
	}
}

TEST(every_call_is_inferred_across_a_change_of_phase)
{
	struct seen full, led, played;

	plan_job(in_two_phases);
	full = trace_job(false);
	for (int seed = 0; seed < 3; seed++) {
		int astray = 0;

		srandom(seed);
		led = trace_job(true);
		played = play_recorded();
		EXPECT_LT(full.calls / 2, led.inferred);
		EXPECT_EQ(led.inferred, led.status.inferred);
		EXPECT_EQ(0, led.status.unplaced);
		for (int rank = 0; rank < RANKS; rank++) {
			EXPECT_EQ(full.hashes[rank], led.hashes[rank]);
			EXPECT_EQ(full.hashes[rank], played.hashes[rank]);
			EXPECT_EQ(led.offsets[rank], played.offsets[rank]);
			astray += full.offsets[rank] != led.offsets[rank];
			if (led.leads[rank])
				EXPECT_EQ(rank % 3, led.leads[rank] % 3);
		}
		/* The first jump after a gap is a guess, and may come just at the change. */
		EXPECT_GE(1, astray);
	}
}

TEST(no_order_of_ranks_and_reader_changes_what_is_inferred)
{
	struct seen full, led;

	plan_job(sweep_or_solve);
	full = trace_job(false);
	for (int seed = 0; seed < 40; seed++) {
		srandom(seed);
		led = trace_scheduled(true, meet_at_barriers);
		EXPECT_EQ(0, memcmp(full.hashes, led.hashes, sizeof(full.hashes)))
			TH_LOG("seed %d: %ju calls found no file", seed, (uintmax_t)led.status.unplaced);
	}
}

static void locked_checkpoint(int rank, int step)
{
	make(rank, IXSTAT_OP_LOCK, name("log", rank, 0), IXSTAT_LOCK_EXCLUSIVE, 0);
	checkpoint(rank, step, step < STEPS / 2 ? "state" : "result", 150);
	make(rank, IXSTAT_OP_LOCK, name("log", rank, 0), 0, 0);
}

TEST(locks_are_part_of_a_loop_and_faults_do_not_break_it)
{
	struct seen full, led;

	plan_job(locked_checkpoint);
	full = trace_job(false);
	job.faults = true;
	led = trace_job(true);
	EXPECT_EQ(0, memcmp(full.hashes, led.hashes, sizeof(full.hashes)));
	EXPECT_LT(full.calls / 2, led.inferred);
}

TEST(a_lone_departure_keeps_the_totals_and_names_no_wrong_file)
{
	struct seen full, led;

	plan_job(one_goes_its_own_way);
	full = trace_job(false);
	led = trace_job(true);
	EXPECT_EQ(full.calls, led.calls);
	EXPECT_EQ(full.bytes, led.bytes);
	for (int rank = 0; rank < RANKS; rank++)
		EXPECT_EQ(full.hashes[rank], led.hashes[rank]);
	EXPECT_EQ(0, led.status.unplaced);
	EXPECT_LT(full.calls / 2, led.inferred);
}

/* The first rank has a gap that nothing explains, and the third then makes 1,000 calls. */
static uint64_t calls_delivered_after_gap(uint64_t limit_bytes)
{
	struct seen seen = { .sink = { on_thread, on_call, on_thread, NULL } };
	struct inference *inference;
	struct trace_decoder *decoder = inference_start(&inference, &seen.sink, true, limit_bytes);
	uint64_t delivered;

	job.stream.size = 0;
	begin_job();
	RECORD(GAP, NULL, 1, job.now += 10, 5, 2, 1, 0, 0, 7, 0);
	for (int i = 0; i < 1000; i++)
		RECORD(CALLS, NULL, 3, job.now += 10, IXSTAT_OP_SYNC | ~IXSTAT_CALL_OP, 0, 0, 0, 0, 3);
	RECORD(MARK, NULL, job.now += 10, 0, 0, 0, 0, 0);
	trace_decode(decoder, job.stream.data, job.stream.size);
	delivered = seen.calls;
	trace_decoder_finish(decoder);
	inference_finish(inference, &seen.status);
	return delivered;
}

TEST(events_wait_for_a_gap_only_within_the_memory_limit)
{
	EXPECT_EQ(0, calls_delivered_after_gap(0));
	EXPECT_EQ(1001, calls_delivered_after_gap(16384));
}

TEST(an_irregular_job_is_traced_in_full)
{
	plan_job(irregular);
	EXPECT_EQ(0, trace_job(true).inferred);
}

TEST(a_damaged_stream_does_no_harm)
{
	plan_job(in_two_phases);
	trace_job(true);
	for (int round = 0; round < 40; round++) {
		size_t at = job.recorded.size / 4 + random() % (job.recorded.size / 2);

		/* Only the numbers of gaps, or the decoder would stop at once. */
		for (uint8_t *record = job.recorded.data; record < job.recorded.data + job.recorded.size;
		     record += IXSTAT_RECORD_HEADER + record[1])
			if (record[0] == IXSTAT_RECORD_GAP && record > job.recorded.data + at && random() % 50 == 0)
				record[IXSTAT_RECORD_HEADER + record[1] - 1 - random() % 8] ^= 1 << random() % 7;
		if (round % 10 == 9)
			EXPECT_LT(0, play_recorded().inferred);
	}
}

static uint64_t period_by_trial(const uint8_t *kinds, uint64_t length, uint64_t least)
{
	for (uint64_t taken = length; taken >= least && taken; taken--)
		for (uint64_t period = 1; 2 * period <= taken; period++)
			if (!memcmp(kinds + length - taken, kinds + length - taken + period, taken - period))
				return period;
	return 0;
}

TEST(a_period_is_what_trying_each_would_find)
{
	for (int round = 0; round < 2000; round++) {
		uint64_t length = random() % 40, least = 2 + random() % 10;
		size_t room = SIZE_MAX;
		struct call_history history = {};
		uint8_t kinds[40];

		for (uint64_t i = 0; i < length; i++) {
			kinds[i] = i >= 5 && random() % 8 ? kinds[i - 1 - round % 5] : random() % 2;
			call_history_add(&history, &(struct call_pattern){ .kind = kinds[i] }, &room);
		}
		ASSERT_EQ(period_by_trial(kinds, length, least), call_history_find_period(&history, least));
		call_history_free(&history, &room);
		ASSERT_EQ(SIZE_MAX, room);
	}
}
