/* The page's table of scopes, what it shows for a chosen row, and its list of marks. */
#ifndef LAPSE_OUTPUT_PAGE_TABLES_H
#define LAPSE_OUTPUT_PAGE_TABLES_H

#include "tool/analyze/slowest.h"
#include "tool/analyze/summary.h"
#include "tool/analyze/tree.h"
#include "tool/output/page/dictionary.h"

/* All that the tables show, from one pass. */
struct overview {
    struct summary *summary;
    struct slowest *slowest; /* of each name, without attributes */
    struct tree *tree;       /* merged over all threads */
    GArray *marks;           /* of uint64_t, by name; it ends at the last name that has any */
};

/* Returns NULL with `error` set. */
struct overview *overview_of(struct selection *selection, size_t slowest_per_name, GError **error);
void overview_free(struct overview *overview);

/* Writes the members "scopes", "scopes_left_out", "details" and "marks". What does not fit
 * in the allowance is the names with the least time, and the rarest marks. */
void write_tables(json_writer *json, const struct model *model, const struct overview *overview,
                  struct dictionary *dictionary, size_t allowance_bytes);

#endif
