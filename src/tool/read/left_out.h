/* What a recording was told to leave out, with --exclude-name and --min-duration. Zero-initialise it. */
#ifndef LAPSE_READ_LEFT_OUT_H
#define LAPSE_READ_LEFT_OUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The calls with one label in one process that were too short. They are of the whole recording, whatever part of it a
 * ring or a window keeps. */
struct short_calls {
    uint64_t key;
    uint32_t process;
    uint32_t label;
    uint64_t count;
};

struct left_out {
    int64_t min_duration_ns; /* the longest that any process had, or 0 */
    GPtrArray *patterns;     /* of excluded names, from model_text(); or NULL */
    GHashTable *short_calls; /* a set of struct short_calls, or NULL. It is whole once a pass has begun */
};

static inline bool left_out_is_anything(const struct left_out *left_out)
{
    return left_out->min_duration_ns || left_out->patterns;
}

void left_out_add_pattern(struct left_out *left_out, const char *pattern);
void left_out_add_calls(struct left_out *left_out, uint32_t process, uint32_t label, uint64_t count);

/* Its `short_calls`, by process and then by label. Free the list alone. */
GList *left_out_list_calls(const struct left_out *left_out);

void left_out_clear(struct left_out *left_out);

#endif
