/* A *sequence* is the packets of one writer. They save space by referring to what earlier ones have said, until a
 * packet clears that state. */
#ifndef LAPSE_READ_PERFETTO_SEQUENCE_H
#define LAPSE_READ_PERFETTO_SEQUENCE_H

#include "tool/read/import/import.h"

#include <perfetto.pb-c.h>

enum interned_kind {
    INTERNED_CATEGORY,
    INTERNED_NAME,
    INTERNED_ANNOTATION_NAME,
    INTERNED_SITE,
    INTERNED_ANNOTATION_TEXT,
    INTERNED_KINDS,
};

struct interned_entry {
    uint64_t id;
    struct interned *string; /* a site's file. NULL for an annotation's text, which needn't outlast the state */
    uint32_t line;
    char text[]; /* an annotation's */
};

struct packet_sequence {
    uint64_t id;
    uint64_t generation; /* changes when the state is cleared */
    bool has_state;      /* it was cleared, and no packet has been lost since */
    bool has_packets;
    GHashTable *interned[INTERNED_KINDS]; /* each may be NULL */
    GArray *own_clocks;                   /* see clocks.h */
    uint32_t clock;                       /* the default, or 0 */
    bool has_track;
    uint64_t track;         /* the default */
    GArray *integer_tracks; /* of uint64_t: the default tracks of an event's extra counters; or NULL */
    GArray *real_tracks;
    const struct interned *pid; /* these three are from the older way to describe its thread */
    const struct interned *tid;
    int64_t last_us;
};

void sequence_free(void *sequence);

/* Takes what the packet says of the state. Returns false if the packet needs state that was lost. */
bool sequence_follow(struct packet_sequence *sequence, struct import *import, const Perfetto__Packet *packet);

/* NULL if there is none. */
const struct interned_entry *sequence_find(const struct packet_sequence *sequence, enum interned_kind kind,
                                           uint64_t id);

#endif
