// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli.h"
#include "clock.h"
#include "config.h"
#include "options.h"
#include "serve/exporter.h"
#include "serve/http.h"
#include "serve/serve.h"
#include "serve/textfile.h"
#include "text.h"

#define DEFAULT_ADDRESS	"127.0.0.1:9478"
#define NS_PER_MS	1000000

struct server {
	const char *address, *textfile, *config;
	uint64_t interval_ns, count;
	bool check_only;

	struct exporter exporter;
	struct http *http;	/* NULL if there is only the file */
	int signals;
	uint64_t written, next_write_ns;
	int write_error;	/* of the last attempt */
};

static const char usage[] =
	"Usage: ixstat serve [options] [interval [count]]\n"
	"\n"
	"Gives Prometheus the counters by job, user and mount, at /metrics or in a file\n"
	"that is replaced at each interval (15 s). It also holds jobs to the [limits] in\n"
	CONFIG_PATH ", and prints a line of JSON for each breach and for its end.\n"
	"SIGHUP makes it read them again. Without CAP_PERFMON it sees only its own user.\n";

static const char notes[] =
	"A limit looks like this; ixstat(1) has the rest:\n"
	"  storm = over 1,000 metadata calls a second on /scratch for 20 s\n"
	"\n"
	"Examples:\n"
	"  ixstat serve --listen 0.0.0.0:9478            let other hosts scrape it\n"
	"  ixstat serve --job 'slurm:*' --mount shared   far fewer series\n"
	"  ixstat serve --textfile /var/lib/prometheus/node-exporter/ixstat.prom\n"
	"\n"
	"Exit status: 0 fine, 1 failed, 2 bad usage.\n";

#define IN(member)	offsetof(struct server, member)
#define METRICS(member)	IN(exporter.metrics.member)

static const struct cli_option serve_options[] = {
	{ "--listen", 0, "ADDRESS:PORT", cli_text, IN(address), "in place of " DEFAULT_ADDRESS },
	{ "--textfile", 0, "FILE", cli_text, IN(textfile),
	  "write this for node_exporter, and listen only if\n--listen is given too" },
	{ "--job", 0, "LIST", take_names, METRICS(filter.jobs),
	  "name only these jobs, and sum the rest as " OTHER },
	{ "--mount", 0, "LIST", take_names, METRICS(filter.mounts),
	  "likewise these mounts, or those that are 'shared'" },
	{ "--max-series", 0, "N", cli_positive, METRICS(room.cap),
	  "sum further jobs as " OTHER " (default 50000)" },
	{ "--linger", 0, "SECONDS", cli_seconds, METRICS(linger_ns),
	  "how long a finished job stays, from the first scrape\nof its last counts (default 300)" },
	{ "--config", 0, "FILE", cli_text, IN(config),
	  "read limits and job patterns from here, not\n" CONFIG_PATH },
	{ "--check", 0, NULL, cli_flag, IN(check_only), "print the limits as they are understood, and exit" },
	{}
};

static void parse(struct server *server, int argc, char **argv)
{
	const struct cli_group groups[] = { { "Options", serve_options, server }, {} };
	const struct cli cli = { .usage = usage, .notes = notes, .groups = groups };
	struct metrics *metrics = &server->exporter.metrics;
	char **operands;

	server->interval_ns = 15 * NS_PER_SECOND;
	metrics->room.cap = 50000;
	metrics->linger_ns = 300 * NS_PER_SECOND;
	operands = argv + cli_parse(&cli, argc, argv);
	if (*operands && !server->textfile)
		usage_error("an interval goes with --textfile; a scrape always gets fresh counts");
	parse_schedule(operands, &server->interval_ns, &server->count);
	if (metrics->room.cap < MIN_SERIES)
		usage_error("--max-series must be at least %d; one job takes about 100", MIN_SERIES);
	if (!server->textfile && !server->address)
		server->address = DEFAULT_ADDRESS;
}

static void print_limits(const struct list *limits)
{
	const struct limit *limit;

	list_for_each(limit, limits) {
		printf("%s = ", limit->name);
		print_name(stdout, limit->text, SIZE_MAX);
		putchar('\n');
	}
}

static void reload(struct server *server)
{
	struct list limits = {};
	const char *mistake = config_load_limits(server->config, &limits);

	server->exporter.metrics.config_refused = mistake;
	if (mistake) {
		warnx("%s; the old settings stay", mistake);
		return;
	}
	warnx("read the settings again; limits in force: %zu", limits.length);
	warden_adopt(&server->exporter.warden, &limits, "reloaded");
}

static struct buffer make_page(void *exporter)
{
	return exporter_page(exporter, monotonic_ns());
}

/* At first a failure is a mistake. Later it may be a full disk, which passes. */
static void write_file(struct server *server)
{
	struct buffer page = make_page(&server->exporter);
	int error = textfile_write(server->textfile, &page);

	free(page.data);
	if (error && error != server->write_error)
		warnx("cannot write %s: %s", quoted_path(server->textfile), strerror(error));
	if (error && !server->written)
		exit(EXIT_FAILURE);
	server->write_error = error;
	server->written++;
	server->next_write_ns = next_deadline(server->next_write_ns, server->interval_ns);
}

static int catch_signals(void)
{
	sigset_t signals;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "cannot catch signals");
	return fd;
}

/* Serves clients, for no longer than until @wake_ns. Returns a signal that came, or 0. */
static unsigned int attend(struct server *server, uint64_t wake_ns)
{
	struct pollfd files[] = {
		{ .fd = server->signals, .events = POLLIN },
		{ .fd = server->http ? http_fd(server->http) : -1, .events = POLLIN },
	};
	uint64_t now_ns = monotonic_ns();
	uint64_t ms = wake_ns > now_ns ? (wake_ns - now_ns + NS_PER_MS - 1) / NS_PER_MS : 0;
	struct signalfd_siginfo came;

	poll(files, ARRAY_SIZE(files), (int)(server->http ? min_u64(ms, http_patience_ms(server->http)) : ms));
	if (files[0].revents && read(server->signals, &came, sizeof(came)) == sizeof(came))
		return came.ssi_signo;
	if (server->http)
		http_run(server->http);
	return 0;
}

static void serve(struct server *server)
{
	unsigned int signal = 0;

	while (signal != SIGINT && signal != SIGTERM) {
		uint64_t wake_ns;

		if (signal == SIGHUP)
			reload(server);
		wake_ns = exporter_run(&server->exporter, monotonic_ns());
		if (server->textfile && monotonic_ns() >= server->next_write_ns) {
			/* The last page comes once the breaches have ended. */
			if (server->written + 1 == server->count)
				return;
			write_file(server);
		}
		signal = attend(server, server->textfile ? min_u64(wake_ns, server->next_write_ns) : wake_ns);
	}
}

int serve_main(int argc, char **argv)
{
	static struct server server;
	struct exporter *exporter = &server.exporter;
	struct list limits = {};
	const char *mistake;

	parse(&server, argc, argv);
	server.signals = catch_signals();
	mistake = config_load_limits(server.config, &limits);
	if (mistake)
		errx(EXIT_FAILURE, "%s", mistake);
	if (server.check_only) {
		print_limits(&limits);
		limits_free(&limits);
		return EXIT_SUCCESS;
	}

	if (server.address)
		server.http = http_open(server.address, make_page, exporter);
	exporter->warden.log = stdout;
	exporter_start(exporter, monotonic_ns());
	warden_adopt(&exporter->warden, &limits, NULL);
	serve(&server);

	warden_stop(&exporter->warden);
	if (server.textfile)
		write_file(&server);
	if (server.http)
		http_close(server.http);
	exporter_free(exporter);
	return server.write_error ? EXIT_FAILURE : EXIT_SUCCESS;
}
