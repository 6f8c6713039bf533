/* Says what a recording was told to leave out. */
#ifndef LAPSE_OUTPUT_LEFT_OUT_H
#define LAPSE_OUTPUT_LEFT_OUT_H

#include "tool/analyze/filter.h"
#include "tool/output/json.h"

/* Both count the short calls of the names and processes that pass the filter. */

/* Sentences for people, of which there are none if nothing was left out. */
char **left_out_sentences(const struct model *model, const struct filter *filter);

/* Writes one object. */
void left_out_write_json(json_writer *json, const struct model *model, const struct filter *filter);

#endif
