// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/run/run.h"
#include "lib/text.h"
#include "profile/words.h"

#define OP(id)		BIT(IXSTAT_OP_##id)
#define AT_OFFSET	(OP(READ) | OP(WRITE) | OP(PREAD) | OP(PWRITE) | OP(COPY_FROM) |	\
			 OP(COPY_TO) | OP(ASYNC_READ) | OP(ASYNC_WRITE) | OP(MMAP) | OP(FAULT))
#define TO_OFFSET	(OP(SEEK) | OP(TRUNCATE))
#define WITH_RESULT	((AT_OFFSET & ~OP(FAULT)) | OP(OPEN) | OP(READDIR))
#define LEADS_TO_FILE	(OP(OPEN) | OP(EXEC))

static uint64_t since_start(struct event_printer *printer, uint64_t time_ns)
{
	if (!printer->started)
		printer->zero_ns = time_ns;
	printer->started = true;
	return less(time_ns, printer->zero_ns);
}

static void start_line(struct event_printer *printer, const struct trace_thread *thread,
		       uint64_t time_ns, uint64_t took_ns, const char *what)
{
	static const struct layout_column event_columns[] = {
		{ "seconds", 11, LAYOUT_NUMBER }, { "TID", 7, LAYOUT_NUMBER }, FIGURE("took"), INFERRED_MARK,
		{ "EVENT", 0, LAYOUT_WORD }, {}
	};
	const struct layout table = { printer->file, event_columns, 0 };
	double seconds;

	if (!printer->started)
		layout_headings(&table);
	seconds = (double)since_start(printer, time_ns) / NS_PER_SECOND;
	layout_cells(&table, (const char *[]){ format_words("%.6f", seconds).text, number_words(thread->tid).text,
					       took_ns ? time_words(took_ns).text : "", "", what, NULL }, false);
}

static void print_trace_name(FILE *file, const char *before, const struct trace_name *name)
{
	for (size_t at = 0; name && at < name->length; at += strlen(name->text + at) + 1) {
		fputs(at ? " " : before, file);
		print_name(file, name->text + at, SIZE_MAX);
	}
	if (name && name->kind == IXSTAT_NAME_DELETED)
		fputs(" (deleted)", file);
}

static void print_notes(FILE *file, const struct trace_call *call)
{
	if (call->slept_ns)
		fprintf(file, ", slept %s", time_words(call->slept_ns).text);
	if (call->paged_bytes)
		fprintf(file, ", paged %ju", (uintmax_t)call->paged_bytes);
	if (call->flight_ns)
		fprintf(file, ", in flight %s", time_words(call->flight_ns).text);
	if (call->earlier_ns)
		fprintf(file, ", and %s before the trace", time_words(call->earlier_ns).text);
}

static void print_call(struct event_printer *printer, const struct trace_call *call)
{
	uint64_t op = BIT(call->op);
	FILE *file = printer->file;

	start_line(printer, call->thread, call->began_ns, call->took_ns, op_words[call->op]);
	print_trace_name(file, " ", call->name);
	if (!(op & LEADS_TO_FILE && call->name && call->other &&
	      !strcmp(call->name->text, call->other->text)))
		print_trace_name(file, call->name ? " -> " : " ", call->other);
	if (op & (AT_OFFSET | TO_OFFSET))
		fprintf(file, " %s %ju", op & AT_OFFSET ? "at" : "to", (uintmax_t)call->argument);
	if (call->op == IXSTAT_OP_OPEN)
		print_open_flags(file, call->argument);
	if (call->op == IXSTAT_OP_LOCK)
		print_lock(file, call->argument, call->lock_start, call->lock_length);
	if (call->op == IXSTAT_OP_FAULT && call->result == 1)
		fputs(" to write", file);
	if (call->unfinished)
		fputs(" (unfinished)", file);
	else if (call->result < 0)
		fprintf(file, " = %s", error_words(call->result).text);
	else if (op & WITH_RESULT)
		fprintf(file, " = %jd", (intmax_t)call->result);
	if (call->count > 1)
		fprintf(file, ", %ju times, %jd apart", (uintmax_t)call->count, (intmax_t)call->step);
	print_notes(file, call);
	fputs(call->inferred ? " (inferred)\n" : "\n", file);
}

static struct jsonl start_object(struct event_printer *printer, const struct trace_thread *thread,
				 uint64_t time_ns, const char *what)
{
	struct jsonl json = { .file = printer->file };

	jsonl_open(&json, NULL, '{');
	jsonl_text(&json, "event", what);
	jsonl_number(&json, "time_ns", since_start(printer, time_ns));
	jsonl_number(&json, "pid", thread->pid);
	jsonl_number(&json, "tid", thread->tid);
	return json;
}

static void put_notes(struct jsonl *json, const struct trace_call *call)
{
	const struct {
		const char *key;
		uint64_t value;
	} notes[] = {
		{ "slept_ns", call->slept_ns }, { "paged_bytes", call->paged_bytes },
		{ "lock_start", call->lock_start }, { "lock_length", call->lock_length },
		{ "flight_ns", call->flight_ns }, { "earlier_ns", call->earlier_ns }, { "ipc_ns", call->ipc_ns },
	};

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		if (notes[i].value)
			jsonl_number(json, notes[i].key, notes[i].value);
	if (call->unfinished)
		jsonl_bool(json, "unfinished", true);
}

static void put_call(struct event_printer *printer, const struct trace_call *call)
{
	struct jsonl json = start_object(printer, call->thread, call->began_ns, op_words[call->op]);

	if (call->op == IXSTAT_OP_CLOSE || call->op == IXSTAT_OP_FAULT)
		jsonl_text(&json, "path", call->name && call->name->length ? call->name->text : NULL);
	else if (call->name && call->name->kind == IXSTAT_NAME_TEXT)
		jsonl_texts(&json, "texts", call->name->text, call->name->length);
	else
		jsonl_text(&json, "path", call->name ? call->name->text : NULL);
	if (call->other)
		jsonl_text(&json, "other", call->other->text);
	jsonl_number(&json, "argument", call->argument);
	jsonl_signed(&json, "result", call->result);
	if (call->result < 0 && !call->unfinished)
		jsonl_text(&json, "error", error_words(call->result).text);
	jsonl_number(&json, "took_ns", call->took_ns);
	if (call->count > 1) {
		jsonl_number(&json, "count", call->count);
		jsonl_signed(&json, "step", call->step);
	}
	put_notes(&json, call);
	if (call->inferred)
		jsonl_bool(&json, "inferred", true);
	jsonl_end(&json);
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	struct event_printer *printer = container_of(sink, struct event_printer, filter.sink);

	(printer->json ? put_call : print_call)(printer, call);
	pass_call(sink, call);
}

static void on_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	struct event_printer *printer = container_of(sink, struct event_printer, filter.sink);

	if (printer->json) {
		struct jsonl json = start_object(printer, thread, thread->began_ns, "begin");

		jsonl_number(&json, "ppid", thread->ppid);
		jsonl_text(&json, "comm", thread->comm);
		jsonl_end(&json);
	} else {
		bool leads = thread->tid == thread->pid;

		start_line(printer, thread, thread->began_ns, 0, "begin ");
		print_name(printer->file, thread->comm, SIZE_MAX);
		fprintf(printer->file, ", %s of %u\n", leads ? "child" : "thread",
			leads ? thread->ppid : thread->pid);
	}
	pass_begin(sink, thread);
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	struct event_printer *printer = container_of(sink, struct event_printer, filter.sink);

	if (printer->json) {
		struct jsonl json = start_object(printer, thread, thread->ended_ns, "end");

		jsonl_text(&json, "comm", thread->comm);
		jsonl_text(&json, "state", ending_words[thread->ending]);
		jsonl_signed(&json, "status", thread->status);
		jsonl_end(&json);
	} else {
		start_line(printer, thread, thread->ended_ns, 0, "end ");
		print_name(printer->file, thread->comm, SIZE_MAX);
		fprintf(printer->file, ", %s\n", end_words(thread->ending, thread->status).text);
	}
	pass_end(sink, thread);
}

void event_printer_init(struct event_printer *printer, struct trace_sink *next, FILE *file,
			bool json)
{
	*printer = (struct event_printer){ .filter = { { on_begin, on_call, on_end, pass_sample }, next }, .file = file, .json = json };
}
