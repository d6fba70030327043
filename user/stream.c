// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "clock.h"
#include "source/module.h"
#include "stream.h"

struct stream {
	const struct options *options;
	struct module module;
	struct ledger ledger;
	struct output output;
	uint64_t start_ns;	/* of the current interval, by the module's clock */
	bool absent;
	bool told_untracked, told_overflowed, told_evicted;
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
static void tell_of_full_tables(struct stream *stream)
{
	enum ixstat_kind kind = stream->options->selection.view->kind;
	const struct meta *meta = &stream->ledger.meta;

	if (kind == IXSTAT_KIND_CPU || kind == IXSTAT_KIND_SYSCALL)
		return;
	if (is_news(meta->untracked, &stream->told_untracked))
		warnx("%ju tasks got no row, and count only in their process and cgroup; raise the module's max_tasks",
		      (uintmax_t)meta->untracked);
	if (is_news(meta->overflowed, &stream->told_overflowed))
		warnx("some processes or cgroups got no row; raise the module's max_tasks, max_processes or max_cgroups");
	if (is_news(meta->evicted, &stream->told_evicted))
		warnx("some exited rows were dropped early; raise the module's max_tasks, max_processes or max_cgroups");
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
	clock_gettime(CLOCK_REALTIME, &report->time);
	stream->options->format->print(&stream->output, report, report_sort(report));
	stream->output.printed++;
	if (!fflush(stdout) && !ferror(stdout))
		return;
	if (errno == EPIPE)
		exit(EXIT_SUCCESS);
	err(EXIT_FAILURE, "cannot write");
}

static void print_period(struct stream *stream, enum period period, uint64_t interval_ns)
{
	struct report report = {
		.selection = &stream->options->selection,
		.period = period,
		.interval_ns = interval_ns,
	};

	tell_of_full_tables(stream);
	report_add(&report, &stream->ledger);
	print(stream, &report);
	/* Totals are the last thing printed. */
	if (period != PERIOD_SINCE_LOAD)
		report_free(&report);
}

static void update(struct stream *stream)
{
	unsigned int reloads = stream->ledger.reloads;
	bool absent = !module_read(&stream->module, &stream->ledger);

	if (absent && !stream->absent)
		warnx("the module was unloaded; waiting for it");
	if (stream->ledger.reloads != reloads)
		warnx("the module was reloaded, and its counters were reset");
	stream->absent = absent;
}

/* Returns false if interrupted. */
static bool follow_until(struct stream *stream, uint64_t deadline_ns)
{
	uint64_t wake_ns;

	do {
		wake_ns = monotonic_ns() + MAX_UNREAD_NS;
		if (wake_ns > deadline_ns)
			wake_ns = deadline_ns;
		if (!sleep_until(wake_ns))
			return false;
		update(stream);
	} while (wake_ns < deadline_ns);
	return true;
}

static void end_interval(struct stream *stream, struct report *average)
{
	uint64_t interval_ns = stream->ledger.meta.time_ns - stream->start_ns;

	print_period(stream, PERIOD_INTERVAL, interval_ns);
	if (!stream->options->format->for_programs) {
		average->interval_ns += interval_ns;
		report_add(average, &stream->ledger);
	}
}

static void print_intervals(struct stream *stream)
{
	const struct options *options = stream->options;
	struct report average = { .selection = &options->selection, .period = PERIOD_AVERAGE };
	uint64_t deadline_ns = monotonic_ns();

	for (uint64_t done = 0; !options->count || done < options->count; done++) {
		if (!stream->absent) {
			stream->start_ns = stream->ledger.meta.time_ns;
			ledger_settle(&stream->ledger);
		}
		deadline_ns = next_deadline(deadline_ns, options->interval_ns);
		if (!follow_until(stream, deadline_ns))
			break;
		if (!stream->absent)
			end_interval(stream, &average);
	}
	if (average.interval_ns)
		print(stream, &average);
	report_free(&average);
}

/* System calls are counted only while they are watched, so totals take time. */
static void print_watch(struct stream *stream)
{
	uint32_t pid = stream->module.pid;

	stream->start_ns = stream->ledger.meta.time_ns;
	if (pid) {
		catch_exit_of(pid);
		warnx("counting system calls until process %u exits, or Ctrl-C", pid);
	} else {
		warnx("counting system calls until Ctrl-C");
	}
	/* Look each second, since a reload ends the watch. */
	for (bool more = true; more;) {
		unsigned int reloads = stream->ledger.reloads;

		more = sleep_until(monotonic_ns() + NS_PER_SECOND);
		update(stream);
		if (stream->ledger.reloads != reloads)
			stream->start_ns = stream->ledger.meta.time_ns;
	}
	print_period(stream, PERIOD_SINCE_LOAD, stream->ledger.meta.time_ns - stream->start_ns);
}

void stream(const struct options *options)
{
	struct utsname node;
	struct stream stream = {
		.options = options,
		.module.kinds = BIT(options->selection.view->kind),
		.module.pid = selection_only_pid(&options->selection),
		.ledger.on_hotplug = tell_hotplug,
		.output = { .file = stdout, .columns = options->columns, .host = node.nodename,
			    .sizes = options->sizes },
	};
	const struct meta *meta = &stream.ledger.meta;

	uname(&node);
	signal(SIGPIPE, SIG_IGN);
	catch_interrupts();
	if (!module_read(&stream.module, &stream.ledger))
		module_explain_absence();

	if (options->interval_ns)
		print_intervals(&stream);
	else if (options->selection.view->kind == IXSTAT_KIND_SYSCALL)
		print_watch(&stream);
	else
		print_period(&stream, PERIOD_SINCE_LOAD, meta->time_ns - meta->load_ns);
	if (stream.absent)
		module_explain_absence();
	/* The ledger is left to exit, which frees it far faster. */
	module_close(&stream.module);
}
