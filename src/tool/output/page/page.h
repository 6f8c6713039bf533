/* A trace as one HTML page that needs nothing else. Its program is in viewer/. */
#ifndef LAPSE_OUTPUT_PAGE_PAGE_H
#define LAPSE_OUTPUT_PAGE_PAGE_H

#include "tool/analyze/walk.h"

#include <stdio.h>

enum {
    PAGE_LEAST_BYTES = 1 << 20,
    PAGE_DEFAULT_BYTES = 30 << 20,
    PAGE_MOST_BYTES = 256 << 20, /* well below the longest string that browsers take */
};

struct page {
    const char *script; /* the bundled viewer, and its style sheet */
    const char *style;
    const char *command; /* for a shell: writes this page again, once given a window of time */
    const char *filters; /* as the user gave them; "" for none */
    size_t most_bytes;
    bool is_thinned; /* out: the timeline could not keep every event */
};

/* Makes two passes. Returns false with `error` set, having written nothing. */
bool page_write(struct page *page, struct selection *selection, FILE *out, GError **error);

#endif
