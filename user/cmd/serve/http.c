// SPDX-License-Identifier: GPL-2.0-only
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>

#include "cli/cli.h"
#include "cmd/serve/http.h"
#include "cmd/serve/page.h"
#include "lib/clock.h"
#include "lib/library.h"
#include "lib/parse.h"
#include "lib/text.h"

/* That are trusted, and as many again that are not. Those have a few for each user or host. */
#define MAX_CLIENTS	64
#define MAX_OF_ONE_PEER	4
#define CLIENT_BYTES	(16 * 1024)	/* for its request */
#define SEND_BYTES	(128 * 1024)	/* the kernel's buffer for it */
#define IDLE_SECONDS	120
/* Scrapes that come this close together get one page. */
#define FRESH_NS	(NS_PER_SECOND / 10)
/* Prometheus's own default for giving up. */
#define SLOW_NS		(10 * NS_PER_SECOND)

/* Linked, the library and its TLS would add four million instructions to each start. */
#define FUNCTIONS(X)									\
	X(MHD_start_daemon) X(MHD_stop_daemon) X(MHD_run) X(MHD_get_timeout)		\
	X(MHD_get_daemon_info) X(MHD_get_connection_info) X(MHD_lookup_connection_value) \
	X(MHD_create_response_from_buffer) X(MHD_add_response_header)			\
	X(MHD_queue_response) X(MHD_destroy_response)
LIBRARY(mhd, "libmicrohttpd.so.12", "libmicrohttpd12", "libmicrohttpd", FUNCTIONS)

struct client {
	int socket;
	struct peer peer;
	bool trusted, cut_off;
	uint64_t active_ns;	/* when it came, or last asked */
	uint64_t page_ns;	/* when the shared page that it is reading was made, or 0 */
};

struct http {
	struct MHD_Daemon *daemon;
	struct list clients;
	const struct access *access;
	struct buffer (*make_page)(void *context, uint32_t uid);
	void *context;
	struct MHD_Response *page;	/* the latest that has everything, which trusted clients share */
	uint64_t page_ns;
};

/* The library then finds the connection broken, and closes it. */
static void cut_off(struct client *client)
{
	shutdown(client->socket, SHUT_RDWR);
	client->cut_off = true;
}

static bool is_same_peer(const struct peer *a, const struct peer *b)
{
	return a->local == b->local &&
	       (a->local ? a->uid == b->uid : IN6_ARE_ADDR_EQUAL(&a->address, &b->address));
}

/* Keeps the clients that are trusted like @newcomer, or are its @peer's too, under @most. */
static void cut_off_idlest(const struct http *http, const struct client *newcomer,
			   const struct peer *peer, unsigned int most)
{
	struct client *client, *idlest = NULL;
	unsigned int count = 0;

	list_for_each(client, &http->clients) {
		if (client == newcomer || client->cut_off || client->trusted != newcomer->trusted ||
		    (peer && !is_same_peer(peer, &client->peer)))
			continue;
		count++;
		if (!idlest || client->active_ns < idlest->active_ns)
			idlest = client;
	}
	if (idlest && count >= most)
		cut_off(idlest);
}

/* A user who opens many connections loses the earlier ones, and costs nobody else theirs. */
static void make_room(const struct http *http, const struct client *newcomer)
{
	if (!newcomer->trusted)
		cut_off_idlest(http, newcomer, &newcomer->peer, MAX_OF_ONE_PEER);
	cut_off_idlest(http, newcomer, NULL, MAX_CLIENTS);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http *http = context;
	struct client *client = *own;
	size_t index = 0;

	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		client = must(calloc(1, sizeof(*client)));
		client->socket =
			mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
		client->active_ns = monotonic_ns();
		client->peer = peer_of(client->socket);
		client->trusted = access_trusts(http->access, &client->peer);
		make_room(http, client);
		list_add(&http->clients, client);
		*own = client;
		return;
	}
	while (http->clients.items[index] != client)
		index++;
	http->clients.items[index] = http->clients.items[--http->clients.length];
	free(client);
}

static void on_answered(void *context UNUSED, struct MHD_Connection *connection UNUSED,
			void **request, enum MHD_RequestTerminationCode code UNUSED)
{
	struct client *client = *request;

	if (client)
		client->page_ns = 0;
}

/* Only two pages are kept, so none is made while the one before the latest is being read. */
static bool may_renew(const struct http *http, uint64_t now_ns)
{
	struct client *client;
	bool may = true;

	list_for_each(client, &http->clients) {
		if (client->cut_off || !client->page_ns || client->page_ns == http->page_ns)
			continue;
		if (now_ns - client->page_ns > SLOW_NS)
			cut_off(client);
		else
			may = false;
	}
	return may;
}

static struct MHD_Response *new_response(void *data, size_t size, enum MHD_ResponseMemoryMode mode)
{
	struct MHD_Response *response = must(mhd.MHD_create_response_from_buffer(size, data, mode));

	mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, PAGE_TYPE);
	return response;
}

static void renew_page(struct http *http)
{
	uint64_t now_ns = monotonic_ns();
	struct buffer page;

	if (http->page && (now_ns - http->page_ns < FRESH_NS || !may_renew(http, now_ns)))
		return;
	if (http->page)
		mhd.MHD_destroy_response(http->page);
	page = http->make_page(http->context, EVERYONE);
	http->page = new_response(page.data, page.size, MHD_RESPMEM_MUST_FREE);
	http->page_ns = monotonic_ns();
}

static enum MHD_Result answer(struct MHD_Connection *connection, unsigned int status,
			      struct MHD_Response *response)
{
	enum MHD_Result result = mhd.MHD_queue_response(connection, status, response);

	mhd.MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status)
{
	char *hint = status == MHD_HTTP_FORBIDDEN ?
		     "ixstat may not show you these counts; see its --allow and --token-file\n" :
		     "ixstat answers GET /metrics\n";
	struct MHD_Response *response = new_response(hint, strlen(hint), MHD_RESPMEM_PERSISTENT);

	mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	return answer(connection, status, response);
}

/* No series is on two users' pages, so all of these together are a few times the shared one. */
static enum MHD_Result answer_user(struct http *http, struct MHD_Connection *connection,
				   const struct peer *peer)
{
	struct buffer page;

	if (!access_gives_own(peer))
		return refuse(connection, MHD_HTTP_FORBIDDEN);
	page = http->make_page(http->context, peer->uid);
	return answer(connection, MHD_HTTP_OK, new_response(page.data, page.size, MHD_RESPMEM_MUST_FREE));
}

/* A proxy may use one connection for many, so each request needs the token. */
static bool gets_everything(const struct http *http, struct MHD_Connection *connection,
			    struct client *client)
{
	const char *authorization = mhd.MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
								MHD_HTTP_HEADER_AUTHORIZATION);

	if (!access_accepts(http->access, authorization))
		return access_trusts(http->access, &client->peer);
	client->trusted = true;
	make_room(http, client);
	return true;
}

/* Called when the headers have come, and again after any body. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
				  const char *method, const char *version UNUSED,
				  const char *body UNUSED, size_t *body_size, void **request)
{
	struct client *client = *request;
	struct http *http = context;

	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	if (strcmp(url, "/metrics") != 0)
		return refuse(connection, MHD_HTTP_NOT_FOUND);
	if (!client) {
		*request = mhd.MHD_get_connection_info(connection,
						   MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
		return MHD_YES;
	}
	if (*body_size || client->cut_off)
		return MHD_NO;
	client->active_ns = monotonic_ns();
	if (!gets_everything(http, connection, client))
		return answer_user(http, connection, &client->peer);
	renew_page(http);
	client->page_ns = http->page_ns;
	return mhd.MHD_queue_response(connection, MHD_HTTP_OK, http->page);
}

static struct addrinfo *look_up(const char *address)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *colon = strrchr(address, ':'), *rest = colon ? colon + 1 : "";
	bool bracketed = colon && *address == '[' && colon[-1] == ']';
	struct addrinfo *found;
	uint64_t port;
	char *host;
	int error;

	if (!colon || colon == address || !is_number(rest, UINT16_MAX, &port) ||
	    (!bracketed && strchr(address, ':') != colon))
		usage_error("--listen takes ADDRESS:PORT, such as 0.0.0.0:9478 or [::]:9478, not '%s'",
			    quoted(address));
	host = must(strndup(address + bracketed, colon - address - (bracketed ? 2 : 0)));
	error = getaddrinfo(host, colon + 1, &hints, &found);
	if (error)
		errx(EXIT_FAILURE, "cannot listen on %s: %s", quoted(address), gai_strerror(error));
	free(host);
	return found;
}

/* Port 0 stands for any that is free, so say which it was. */
static void announce(int listener)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);

	getsockname(listener, (struct sockaddr *)&bound, &size);
	getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	warnx(strchr(host, ':') ? "serving http://[%s]:%s/metrics" : "serving http://%s:%s/metrics",
	      host, port);
}

static int listen_on(const char *address, const struct access *access)
{
	struct addrinfo *found = look_up(address);
	struct in6_addr host = address_of(found->ai_addr);
	int listener;

	if (!address_is_loopback(&host) && !access_admits_hosts(access))
		usage_error("to listen beyond loopback, say who may read: --allow ADDRESSES, --token-file FILE or --allow any");
	listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BYTES }, sizeof(int)) ||
	    bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN))
		err(EXIT_FAILURE, "cannot listen on %s", quoted(address));
	freeaddrinfo(found);
	return listener;
}

struct http *http_open(const char *address, const struct access *access,
		       struct buffer (*make_page)(void *context, uint32_t uid), void *context)
{
	int listener = listen_on(address, access);
	struct http *http = must(calloc(1, sizeof(*http)));

	or_exit(load_mhd() || fail("%s, or use --textfile", error_message()));
	http->access = access;
	http->make_page = make_page;
	http->context = context;
	/* Its own limit leaves room for those that are cut off and not yet closed. */
	http->daemon = mhd.MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http,
					MHD_OPTION_LISTEN_SOCKET, listener,
					MHD_OPTION_CONNECTION_LIMIT, 3 * MAX_CLIENTS,
					MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_BYTES,
					MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
					MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
					MHD_OPTION_NOTIFY_COMPLETED, on_answered, NULL,
					MHD_OPTION_END);
	if (!http->daemon)
		errx(EXIT_FAILURE, "cannot start libmicrohttpd");
	announce(listener);
	return http;
}

int http_fd(const struct http *http)
{
	return mhd.MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

uint64_t http_patience_ms(const struct http *http)
{
	MHD_UNSIGNED_LONG_LONG ms;

	return mhd.MHD_get_timeout(http->daemon, &ms) == MHD_YES ? ms : UINT64_MAX;
}

void http_run(struct http *http)
{
	mhd.MHD_run(http->daemon);
}

void http_close(struct http *http)
{
	mhd.MHD_stop_daemon(http->daemon);
	if (http->page)
		mhd.MHD_destroy_response(http->page);
	list_free(&http->clients);
	free(http);
}
