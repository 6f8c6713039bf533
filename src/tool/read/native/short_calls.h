/* Leaves out the calls that are shorter than their recording's --min-duration.
 *
 * The recorder takes most of them back. It can't once something else has been written inside one, such as a mark, nor
 * for a range that ends on another thread, nor for deferred scopes; and it doesn't know its clock's exact rate. So
 * which calls a trace shows is decided here. */
#ifndef LAPSE_READ_NATIVE_SHORT_CALLS_H
#define LAPSE_READ_NATIVE_SHORT_CALLS_H

#include "tool/read/native/catalog/catalog.h"
#include "tool/read/source.h"

/* Whether any process may still have such calls. Reading then takes one more pass, and a bit of memory for each call.
 */
bool catalog_has_short_calls(const struct catalog *catalog);

/* Takes over `events`, and returns a source that lacks those calls. It adds them to the model's `short_calls`. */
struct source *leave_out_short_calls(struct source *events, struct catalog *catalog);

#endif
