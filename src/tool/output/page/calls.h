/* The single calls that the page tells of: the slow ones with their causes, and those that never ended. */
#ifndef LAPSE_OUTPUT_PAGE_CALLS_H
#define LAPSE_OUTPUT_PAGE_CALLS_H

#include "tool/output/page/dictionary.h"
#include "tool/output/page/overview.h"

enum { SLOW_CALL_BYTES = 400 /* about what one takes */ };

/* Writes the member "slow_calls". */
void write_slow_calls(json_writer *json, const struct model *model, const struct overview *overview,
                      struct dictionary *dictionary, size_t allowance_bytes);

/* Writes the members "unended" and "unended_left_out". */
void write_unended(json_writer *json, const struct overview *overview, struct dictionary *dictionary,
                   size_t allowance_bytes);

#endif
