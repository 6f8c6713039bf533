/* What is around a page's data. */
#ifndef LAPSE_OUTPUT_PAGE_HTML_H
#define LAPSE_OUTPUT_PAGE_HTML_H

#include "tool/output/page/timeline.h"

/* cmake/viewer.cmake makes these from viewer/. */
extern const char viewer_script[];
extern const char viewer_style[];

struct page {
    const char *script; /* the bundled viewer, and its style sheet */
    const char *style;
    const char *command; /* for a shell: writes this page again, once given a window of time */
    const char *filters; /* as the user gave them; "" for none */
    size_t most_bytes;
    bool is_thinned; /* out: the timeline could not keep every event */
};

/* How much of the page's size is left for its data. */
size_t page_data_bytes(const struct page *page);

/* `profile` is JSON in the style for HTML. `timeline` may be NULL. */
void page_write_html(const struct page *page, const GString *profile, const struct timeline *timeline, FILE *out);

#endif
