// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cmd/view.h"
#include "lib/clock.h"
#include "lib/intern.h"
#include "lib/progress.h"
#include "model/losses.h"
#include "source/source.h"

/* A sum over a recording is taken in steps, so that the ledger can forget what has exited. */
#define SUM_STEP_NS	(300 * NS_PER_SECOND)

struct stream {
	const struct options *options;
	struct source source;
	struct output output;
	struct report sum;	/* of the intervals so far */
	bool to_terminal;
	bool told_untracked, told_overflowed, told_evicted, told_blind_spot;
};

static void tell_hotplug(uint32_t cpu, bool online)
{
	warnx("CPU %u is now %s", cpu, online ? "online" : "offline");
}

static bool is_news(uint64_t count, bool *told)
{
	bool news = count && !*told;

	*told = count;
	return news;
}

/* Says once what these rows lack, and which setting would keep it. */
static void tell_of_gaps(struct stream *stream)
{
	const struct meta *meta = &stream->source.ledger.meta;
	const char *blind_spot;

	if (!kind_is_owned(stream->options->selection.view->kind))
		return;
	blind_spot = stream->told_blind_spot ? NULL : ledger_blind_spot(&stream->source.ledger);
	if (blind_spot) {
		warnx("%s", blind_spot);
		stream->told_blind_spot = true;
	}
	if (is_news(meta->untracked, &stream->told_untracked))
		warnx("%ju tasks got no row, and count only in their process and cgroup; %s",
		      (uintmax_t)meta->untracked, explain_limits(meta->untracked_by));
	if (is_news(meta->overflowed, &stream->told_overflowed))
		warnx("some counts went to a coarser row, such as " OTHER "; %s",
		      explain_limits(meta->overflowed_by));
	if (is_news(meta->evicted, &stream->told_evicted))
		warnx("some exited rows were dropped early; %s", explain_limits(meta->evicted_by));
}

/* Asked each time, since the window may have been resized. Tables need 80 columns. */
static size_t screen_width(void)
{
	struct winsize size;

	return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col > 80 ? size.ws_col : 0;
}

static void print(struct stream *stream, struct report *report)
{
	stream->output.width = screen_width();
	report->moment = stream->source.moment;
	if (stream->to_terminal)
		progress_clear();
	stream->options->format->print(&stream->output, report, report_sort(report));
	stream->output.printed++;
	if (!fflush(stdout) && !ferror(stdout))
		return;
	if (errno == EPIPE)
		exit(EXIT_SUCCESS);
	err(EXIT_FAILURE, "cannot write");
}

static void print_period(struct stream *stream, struct report report)
{
	report.selection = &stream->options->selection;
	report.top_only = true;
	tell_of_gaps(stream);
	report_add(&report, &stream->source.ledger);
	print(stream, &report);
	/* Totals are the last thing printed. */
	if (report.period != PERIOD_SINCE_LOAD)
		report_free(&report);
}

static void add_interval(struct report *sum, const struct source *source)
{
	sum->interval_ns += source_interval_ns(source);
	report_add(sum, &source->ledger);
}

/* Only a whole snapshot shows which rows the module has dropped. */
static void forget_old_names(struct stream *stream)
{
	if (stream->source.playback || !stream->source.ledger.unswept)
		return;
	ledger_prune(&stream->source.ledger);
	report_mark(&stream->sum);
	intern_sweep();
}

static void print_intervals(struct stream *stream)
{
	const struct options *options = stream->options;
	struct source *source = &stream->source;

	for (uint64_t done = 0; !options->count || done < options->count; done++) {
		if (!source_next(source, options->interval_ns))
			break;
		if (source->absent)
			continue;
		print_period(stream, (struct report){
			.period = PERIOD_INTERVAL,
			.interval_ns = source_interval_ns(source),
		});
		if (!options->format->for_programs)
			add_interval(&stream->sum, source);
		forget_old_names(stream);
	}
	or_exit(!source_failed(source));
	if (stream->sum.interval_ns)
		print(stream, &stream->sum);
}

/* System calls are counted only while they are watched, so totals take time. */
static void print_watch(struct stream *stream)
{
	struct source *source = &stream->source;
	uint32_t pid = source->module.pid;

	if (pid) {
		catch_exit_of(pid);
		warnx("counting system calls until process %u exits, or Ctrl-C", pid);
	} else {
		warnx("counting system calls until Ctrl-C");
	}
	/* Look each second, since a reload ends the watch. */
	for (bool more = true; more;) {
		unsigned int reloads = source->ledger.reloads;

		more = sleep_until(monotonic_ns() + NS_PER_SECOND);
		or_exit(source_read(source));
		if (source->ledger.reloads != reloads)
			source->start_ns = source->ledger.meta.time_ns;
	}
	print_period(stream, (struct report){
		.period = PERIOD_SINCE_LOAD,
		.since_start = true,
		.interval_ns = source_interval_ns(source),
	});
}

static void add_last_of_load(struct ledger *ledger)
{
	struct stream *stream = container_of(ledger, struct stream, source.ledger);

	add_interval(&stream->sum, &stream->source);
	stream->source.start_ns = ledger->meta.time_ns;
}

/* What happened between --from and --to, under every load of the module. */
static void print_sum(struct stream *stream)
{
	struct source *source = &stream->source;
	struct report *sum = &stream->sum;

	source->ledger.on_reload = add_last_of_load;
	while (source_next(source, SUM_STEP_NS)) {
		tell_of_gaps(stream);
		if (!source->absent)
			add_interval(sum, source);
	}
	or_exit(!source_failed(source));
	if (source->absent)
		add_interval(sum, source);
	sum->period = PERIOD_SINCE_LOAD;
	sum->since_start = true;
	if (sum->interval_ns)
		print(stream, sum);
}

static void print_totals(struct stream *stream)
{
	struct source *source = &stream->source;
	const struct meta *meta = &source->ledger.meta;

	if (source->absent)
		warnx("the module was not loaded then; these are its last totals");
	print_period(stream, (struct report){
		.period = PERIOD_SINCE_LOAD,
		.interval_ns = meta->time_ns - meta->load_ns,
	});
}

void stream(const struct options *options)
{
	bool calls = options->selection.view->kind == IXSTAT_KIND_SYSCALL;
	struct stream stream = {
		.options = options,
		.source.module.kinds = BIT(options->selection.view->kind),
		.source.module.pid = selection_only_pid(&options->selection),
		/* A recording has CPU rows whether or not they are wanted. */
		.source.ledger.on_hotplug =
			options->selection.view->kind == IXSTAT_KIND_CPU ? tell_hotplug : NULL,
		.output = { .file = stdout, .columns = options->columns, .sizes = options->sizes },
		.sum = { .selection = &options->selection, .period = PERIOD_AVERAGE },
		.to_terminal = options->origin.path && isatty(STDOUT_FILENO),
	};
	struct source *source = &stream.source;

	signal(SIGPIPE, SIG_IGN);
	catch_interrupts();
	source->totals_only = !options->interval_ns && !calls && !options->origin.from.kind &&
			      !origin_is_run(&options->origin);
	or_exit(source_open(source, &options->origin));

	if (source->totals_only)
		print_totals(&stream);
	else if (options->interval_ns)
		print_intervals(&stream);
	else if (source->playback)
		print_sum(&stream);
	else
		print_watch(&stream);
	if (source->playback && !stream.output.printed && !was_interrupted())
		or_exit(playback_fail_empty(source->playback));
	if (!source->playback && source->absent)
		or_exit(module_fail_absent());
	report_free(&stream.sum);
	source_close(source);
}
