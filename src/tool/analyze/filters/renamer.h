/* --rename: rules of the form "REGEX=>NAME", which apply in order. Each replaces the first match of its POSIX extended
 * regular expression, and "\1" to "\9" in NAME stand for what its groups matched. */
#ifndef LAPSE_ANALYZE_FILTERS_RENAMER_H
#define LAPSE_ANALYZE_FILTERS_RENAMER_H

#include <glib.h>
#include <stdbool.h>

typedef struct renamer renamer;

/* `texts` ends with NULL, and may be NULL for none. Returns NULL with `error` set. */
renamer *renamer_parse(const char *const *texts, GError **error);
void renamer_free(renamer *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(renamer, renamer_free)

void renamer_apply(renamer *rules, GString *name);

/* Whether the rule at `index` has matched any name so far. */
bool renamer_has_matched(const renamer *rules, size_t index);

#endif
