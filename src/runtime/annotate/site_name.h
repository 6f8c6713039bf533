/* Puts together the names of call sites, without libc's allocator. */
#ifndef LAPSE_ANNOTATE_SITE_NAME_H
#define LAPSE_ANNOTATE_SITE_NAME_H

#include "runtime/record/events.h"

#include <lapse/site.h>

/* A name in the making. It lies in `small` where it fits, and otherwise in pages of its own. */
struct lapse_draft {
    char *text;
    size_t bytes;
    size_t capacity;
    char small[__STDC_HOSTED__ ? 512 : 128];
};

/* What does not fit in `capacity`, or in memory, is cut. */
void lapse_draft_open(struct lapse_draft *draft, size_t capacity);
void lapse_draft_close(struct lapse_draft *draft);

static inline void draft_append(struct lapse_draft *draft, struct lapse_text text)
{
    size_t room = draft->capacity - draft->bytes;
    size_t bytes = text.bytes < room ? text.bytes : room;
    __builtin_memcpy(draft->text + draft->bytes, text.data, bytes);
    draft->bytes += bytes;
}

/* Appends a C++ function's name as OpenUSD gives it: qualified, with no return type or parameters, and followed by
 * the template arguments of its class. That takes no more room than `function` and `signature` together. */
void lapse_draft_append_function(struct lapse_draft *draft, const char *function, const char *signature);

lapse_label lapse_site_make_label(const struct lapse_site *site);

#endif
