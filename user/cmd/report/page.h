/* SPDX-License-Identifier: GPL-2.0-only */
/* A digest as one HTML page, which draws itself from the JSON in it. */
#ifndef IXSTAT_REPORT_PAGE_H
#define IXSTAT_REPORT_PAGE_H

#include "analysis/digest.h"

/* The contents of page.html, page.css and page.js. Only page.c can link to them. */
extern const char page_html[], page_css[], page_js[];

void page_write(FILE *file, const struct digest *digest);

#endif
