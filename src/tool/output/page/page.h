/* A trace as one HTML page that needs nothing else. Its program is in viewer/. */
#ifndef LAPSE_OUTPUT_PAGE_PAGE_H
#define LAPSE_OUTPUT_PAGE_PAGE_H

#include "tool/output/page/html.h"

enum {
    PAGE_LEAST_BYTES = 1 << 20,
    PAGE_DEFAULT_BYTES = 30 << 20,
    PAGE_MOST_BYTES = 256 << 20, /* well below the longest string that browsers take */
};

/* Makes several passes. Returns false with `error` set, having written nothing. */
bool page_write(struct page *page, struct selection *selection, FILE *out, GError **error);

#endif
