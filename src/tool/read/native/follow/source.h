/* A stream that is being followed: its names, and what time it is on its own time line. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_SOURCE_H
#define LAPSE_READ_NATIVE_FOLLOW_SOURCE_H

#include "tool/read/id_table.h"
#include "tool/read/native/follow/visitor.h"

struct followed_source {
    struct model *model;
    struct stream *stream; /* its `labels` hold the model's names, not its labels */
    GHashTable *domains;
    GArray *definitions; /* of struct block: the live ones that may yet grow, each with the length that was read */
    bool has_clock;
    int64_t latest_ns; /* of any event so far */
    int64_t now_ns;    /* when the poll began */
    bool has_news;     /* in this poll */
    uint64_t polls;

    /* lives.c keeps these. */
    struct id_table lives;
    int64_t skipped_until_ns; /* the end of the latest gap in any lane */
    int64_t listed_ns;        /* the time of the latest list of open ids */
};

struct followed_source *source_new(struct model *model, uint64_t id, const char *path);
void source_free(struct followed_source *source);

void source_add_definitions(struct followed_source *source, const struct block *block);
/* Reads the entries that are new. An entry is committed before the events that use it, so call this after loading
 * events and before decoding them. */
void source_read_definitions(struct followed_source *source, struct buffer *scratch);

/* These go around the reading of its events. `elapsed_ns` is from the start of the last poll to the start of this, and
 * `taken_ns` from there to the present. */
void source_begin_poll(struct followed_source *source, int64_t elapsed_ns, int64_t wall_ns);
void source_end_poll(struct followed_source *source, int64_t elapsed_ns, int64_t taken_ns);

/* The model's name for a label, or for `text` in that label's domain if `text` is not NULL. */
uint32_t source_name(struct followed_source *source, const struct follow_visitor *visitor, uint64_t label,
                     struct lapse_wire_value text);

#endif
