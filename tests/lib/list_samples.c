// SPDX-License-Identifier: GPL-2.0-only
/* Prints the samples of a recording as they are, in JSON, one on each line. */
#include "output/jsonl.h"
#include "record/run_reader.h"

static void ignore_call(struct trace_sink *sink UNUSED, const struct trace_call *call UNUSED)
{
}

static void on_sample(struct trace_sink *sink UNUSED, const struct trace_sample *sample)
{
#define NAME(id, name)	#name,
	static const char *const kinds[] = { IXSTAT_SAMPLE_KINDS(NAME) }, *const ops[] = { IXSTAT_OPS(NAME) };
	struct site site = stack_site(sample->stack);
	struct jsonl json = { .file = stdout };

	jsonl_open(&json, NULL, '{');
	jsonl_number(&json, "pid", sample->thread->pid);
	jsonl_number(&json, "tid", sample->thread->tid);
	jsonl_text(&json, "kind", kinds[sample->kind]);
	jsonl_number(&json, "weight", sample->weight);
	jsonl_text(&json, "op", sample->in_call ? ops[sample->op] : NULL);
	jsonl_text(&json, "path", sample->name ? sample->name->text : NULL);
	jsonl_number(&json, "site", site.index);
	jsonl_text(&json, "library", site.library);
	jsonl_text(&json, "interpreter", site.interpreter);
	jsonl_open(&json, "frames", '[');
	for (size_t i = 0; i < sample->stack->depth; i++) {
		const struct stack_frame *frame = sample->stack->frames[i];

		jsonl_open(&json, NULL, '{');
		jsonl_text(&json, "label", frame->label);
		jsonl_text(&json, "file", frame->name.file);
		jsonl_number(&json, "line", frame->name.line);
		jsonl_text(&json, "module", frame->name.module);
		jsonl_close(&json, '}');
	}
	jsonl_close(&json, ']');
	jsonl_end(&json);
}

int main(int argc, char **argv)
{
	static struct run_reader run;

	if (argc != 2 || !run_reader_open(&run, argv[1]))
		errx(EXIT_FAILURE, "%s", argc != 2 ? "usage: list_samples RECORDING" : error_message());
	run_reader_play(&run, &(struct trace_sink){ ignore_thread, ignore_call, ignore_thread, on_sample }, NULL);
	return 0;
}
