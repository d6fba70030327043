// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cmd/replay/summary.h"
#include "lib/text.h"
#include "output/jsonl.h"
#include "profile/words.h"

#define PATH_WIDTH	60

static struct score total_of(const struct board *board)
{
	struct score total = {};

	for (const struct score *score = board->scores; score < board->scores + IXSTAT_NR_OPS; score++) {
		total.calls += score->calls;
		total.ns += score->ns;
		total.recorded_ns += score->recorded_ns;
	}
	return total;
}

static size_t nr_differences(const struct board *board)
{
	return min_u64(board->nr_differences, MAX_DIFFERENCES);
}

static void print_score(const char *name, struct score score)
{
	printf("%-12s%7s", name, count_words(score.calls).text);
	if (score.recorded_ns)
		printf("%10s%10s%+8.0f%%\n", time_words(score.recorded_ns).text, time_words(score.ns).text,
		       100 * ((double)score.ns / (double)score.recorded_ns - 1));
	else
		printf("%10s%10s%9s\n", "-", "-", "-");
}

static struct words result_words(const struct act *act, int64_t result)
{
	struct words words = { "success" };

	if (result < 0)
		return error_words(result);
	if (op_reads(act->op) || op_writes(act->op) || act->op == IXSTAT_OP_READDIR)
		snprintf(words.text, sizeof(words.text), "%" PRId64 " bytes", result);
	return words;
}

static void print_differences(const struct board *board)
{
	if (!board->differed) {
		puts("No result differed.");
		return;
	}
	printf("%s differed%s:\n", plural_words(board->differed, "result", "results").text,
	       board->differed > MAX_DIFFERENCES ? ", among them" : "");
	for (size_t i = 0; i < nr_differences(board); i++) {
		const struct difference *difference = &board->differences[i];
		const struct act *act = difference->act;

		printf("  thread %u: %s ", difference->step->worker->tid, op_words[act->op]);
		print_path(stdout, act->name->text, PATH_WIDTH);
		printf(": %s, was %s\n", result_words(act, difference->result).text,
		       result_words(act, act->result).text);
	}
}

static void print_text(const struct plan *plan, const struct board *board)
{
	printf("Replayed %s in %s, in %s; the run took %s.\n\n",
	       plural_words(plan->nr_workers - 1, "thread", "threads").text,
	       plural_words(plan->nr_crews, "process", "processes").text,
	       time_words(board->ended_ns - board->began_ns).text,
	       time_words(plan->ended_ns - plan->began_ns).text);
	printf("%-12s%7s%10s%10s%9s\n", "CALL", "calls", "recorded", "replayed", "change");
	for (int op = 0; op < IXSTAT_NR_OPS; op++)
		if (board->scores[op].calls)
			print_score(op_words[op], board->scores[op]);
	print_score("all", total_of(board));
	putchar('\n');
	if (board->imitated)
		printf("Imitated %s that only the original's files could cause.\n",
		       plural_words(board->imitated, "failure", "failures").text);
	if (board->omitted)
		printf("Left out %s, such as exec.\n", plural_words(board->omitted, "call", "calls").text);
	print_differences(board);
}

static void put_score(struct jsonl *json, struct score score)
{
	jsonl_number(json, "calls", score.calls);
	jsonl_number(json, "time_ns", score.ns);
	jsonl_number(json, "recorded_time_ns", score.recorded_ns);
}

static void put_difference(struct jsonl *json, const struct difference *difference)
{
	jsonl_open(json, NULL, '{');
	jsonl_number(json, "tid", difference->step->worker->tid);
	jsonl_text(json, "op", op_words[difference->act->op]);
	jsonl_text(json, "path", difference->act->name->text);
	jsonl_signed(json, "result", difference->result);
	jsonl_signed(json, "recorded_result", difference->act->result);
	jsonl_close(json, '}');
}

static void put_replay(struct jsonl *json, const struct plan *plan, const struct board *board)
{
	jsonl_number(json, "elapsed_ns", board->ended_ns - board->began_ns);
	jsonl_number(json, "recorded_elapsed_ns", plan->ended_ns - plan->began_ns);
	put_score(json, total_of(board));
	jsonl_open(json, "ops", '{');
	for (int op = 0; op < IXSTAT_NR_OPS; op++) {
		if (!board->scores[op].calls)
			continue;
		jsonl_open(json, op_words[op], '{');
		put_score(json, board->scores[op]);
		jsonl_close(json, '}');
	}
	jsonl_close(json, '}');
	jsonl_number(json, "imitated", board->imitated);
	jsonl_number(json, "omitted", board->omitted);
	jsonl_number(json, "differed", board->differed);
	jsonl_open(json, "differences", '[');
	for (size_t i = 0; i < nr_differences(board); i++)
		put_difference(json, &board->differences[i]);
	jsonl_close(json, ']');
}

static void print_json(const struct plan *plan, const struct board *board)
{
	struct jsonl json = { .file = stdout };

	jsonl_open(&json, NULL, '{');
	jsonl_bool(&json, "chroot", plan->chroots);
	jsonl_number(&json, "input_files", plan->input_files);
	jsonl_number(&json, "input_bytes", plan->input_bytes);
	jsonl_number(&json, "processes", plan->nr_crews);
	jsonl_number(&json, "threads", plan->nr_workers - 1);
	if (board)
		put_replay(&json, plan, board);
	jsonl_end(&json);
}

void summary_print(const struct plan *plan, const struct board *board, bool json)
{
	if (json)
		print_json(plan, board);
	else if (board)
		print_text(plan, board);
	else
		printf("Prepared %s with %sB of data. Add --prepared to replay there.\n",
		       plural_words(plan->input_files, "file", "files").text,
		       count_words(plan->input_bytes).text);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the summary");
}
