/* The page's flame graphs. */
#ifndef LAPSE_OUTPUT_PAGE_FLAMES_H
#define LAPSE_OUTPUT_PAGE_FLAMES_H

#include "tool/analyze/tree.h"
#include "tool/output/page/dictionary.h"

/* As `Bar` in viewer/src/data.ts. */
enum bar_kind { BAR_SCOPE, BAR_RANGE, BAR_FUNCTION, BAR_KINDS };

struct flame_bar {
    uint32_t parent; /* an earlier bar's index. The first bar is the root */
    uint32_t name;
    enum bar_kind kind;
    int64_t count; /* of calls that ended, or of samples */
    int64_t open;
    int64_t total_ns;
    int64_t self_ns;
    int64_t other_ns; /* in a comparison: the total on the other side */
};

/* Writes a `Flame` with as many of the widest bars as fit. `is_whole` says that `bars` lacks none. */
void write_flame(json_writer *json, const char *key, const GArray *bars, bool is_whole, struct dictionary *dictionary,
                 size_t allowance_bytes);

/* A new array of the `struct flame_bar`s of a merged tree. A call that never ended counts up to where it was last seen.
 */
GArray *top_down_bars(const struct tree *tree);

/* Writes the members "top_down" and "bottom_up" of a merged tree. `sampled` is NULL, or the same tree with samples,
 * which gives "functions" too. */
void write_flames(json_writer *json, const struct tree *scopes, const struct tree *sampled,
                  struct dictionary *dictionary, size_t allowance_bytes);

#endif
