/* An event's fields, as bytes in the page's timeline. viewer/src/timeline/fields.ts reads them.
 *
 * In the numbers of docs/format.md, each field is a u for its key's text, a u for its `enum lapse_type`, and then an s,
 * a u, an f64 (for both sizes of float), a text, or nothing.
 *
 * A *note* may follow the fields. It is a u for how many numbers it has, a u for its `enum note_kind`, and a u for
 * each. */
#ifndef LAPSE_OUTPUT_PAGE_FIELDS_H
#define LAPSE_OUTPUT_PAGE_FIELDS_H

#include "tool/output/page/dictionary.h"

/* As `Note` in viewer/src/timeline/fields.ts. */
enum note_kind {
    NOTE_USAGE = 64, /* of a call: its `struct usage`, or only the CPU time */
    NOTE_HOLDER, /* of a wait: the thread, a time since the wait began, the scope's name plus 1, whether others did */
    NOTE_FLOW,   /* of a flow's point: the two halves of its id, and its `enum flow_phase` */
};

struct piece_note {
    enum note_kind kind;
    uint32_t count; /* 0 for no note */
    uint64_t numbers[5];
};

/* Replaces the content of `out`. A string past 4 KiB ends in an ellipsis. `attributes` may be NULL. */
void encode_fields(GString *out, const struct attributes *attributes, const struct piece_note *note,
                   struct dictionary *dictionary);

#endif
