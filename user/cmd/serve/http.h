/* SPDX-License-Identifier: GPL-2.0-only */
/* Serves /metrics, from the caller's loop, in bounded memory whatever clients do. */
#ifndef IXSTAT_SERVE_HTTP_H
#define IXSTAT_SERVE_HTTP_H

#include <poll.h>

#include "cmd/serve/access.h"
#include "lib/buffer.h"

struct http;

/*
 * Listens on ADDRESS:PORT and says so, or exits with a message.
 * @scrape is called for a scrape, with a uid or EVERYONE, and its data is freed here.
 */
struct http *http_open(const char *address, const struct access *access,
		       struct buffer (*scrape)(void *context, uint32_t uid), void *context);

/* Waits for a client, for @other or for the timeout, and then serves the clients that are ready. */
void http_serve(struct http *http, struct pollfd *other, uint64_t timeout_ms);

#endif
