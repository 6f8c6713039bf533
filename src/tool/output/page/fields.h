/* An event's fields, as bytes in the page's timeline. viewer/src/timeline/fields.ts reads them.
 *
 * In the numbers of docs/format.md, each field is a u for its key's text, a u for its `enum lapse_type`, and then an s,
 * a u, an f64 (for both sizes of float), a text, or nothing. */
#ifndef LAPSE_OUTPUT_PAGE_FIELDS_H
#define LAPSE_OUTPUT_PAGE_FIELDS_H

#include "tool/output/page/dictionary.h"

/* Replaces the content of `out`. A string past 4 KiB ends in an ellipsis. */
void encode_fields(GString *out, const struct attributes *attributes, struct dictionary *dictionary);

#endif
