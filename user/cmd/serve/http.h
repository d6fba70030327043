/* SPDX-License-Identifier: GPL-2.0-only */
/* Serves /metrics, from the caller's loop, in bounded memory whatever clients do. */
#ifndef IXSTAT_SERVE_HTTP_H
#define IXSTAT_SERVE_HTTP_H

#include "cmd/serve/access.h"
#include "lib/buffer.h"

struct http;

/*
 * Listens on ADDRESS:PORT and says so, or exits with a message.
 * @scrape is called for a scrape, with a uid or EVERYONE, and its data is freed here.
 */
struct http *http_open(const char *address, const struct access *access,
		       struct buffer (*scrape)(void *context, uint32_t uid), void *context);

/* Call http_run() when this is readable, or at the latest after http_timeout_ms(). */
int http_fd(const struct http *http);
uint64_t http_timeout_ms(const struct http *http);
void http_run(struct http *http);

void http_close(struct http *http);

#endif
