/* The page's timeline: every event in rows, or as much detail as an allowance of bytes holds. */
#ifndef LAPSE_OUTPUT_PAGE_TIMELINE_H
#define LAPSE_OUTPUT_PAGE_TIMELINE_H

#include "tool/output/page/dictionary.h"
#include "tool/output/page/durations.h"

#include <stdio.h>

struct timeline_options {
    struct dictionary *dictionary;
    const struct overview *overview;
    struct duration_charts *charts; /* the same pass fills these in */
    uint32_t threads;               /* the page lists those below this id; the others' events are left out */
    size_t allowance_bytes;         /* for the timeline and the dictionary together */
    size_t dictionary_bytes;        /* the most that the dictionary can take of that */
};

struct timeline;

/* A whole pass. Returns NULL with `error` set. */
struct timeline *timeline_of(struct selection *selection, const struct timeline_options *options, GError **error);
void timeline_free(struct timeline *timeline);

/* Whether some events are drawn as density, lack their fields or are left out. */
bool timeline_is_thinned(const struct timeline *timeline);

/* Writes the members that describe the rows. */
void timeline_append(const struct timeline *timeline, json_writer *json);
/* Writes the rows themselves, in base64. */
void timeline_write(const struct timeline *timeline, FILE *out);

#endif
