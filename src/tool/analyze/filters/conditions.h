/* --where: conditions on an event's fields, such as "rows>=100" or "table=users".
 *
 * All must hold, but those that give one key several values with "=" are alternatives. No condition holds for an event
 * that lacks its key. A key that repeats passes if any of its values does, and "!=" if none is equal. */
#ifndef LAPSE_ANALYZE_FILTERS_CONDITIONS_H
#define LAPSE_ANALYZE_FILTERS_CONDITIONS_H

#include "tool/read/event.h"

typedef struct conditions conditions;

/* `expressions` ends with NULL, and may be NULL for none. Returns NULL with `error` set. */
conditions *conditions_parse(const char *const *expressions, GError **error);
void conditions_free(conditions *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(conditions, conditions_free)

/* `attributes` may be NULL. */
bool conditions_hold(const conditions *all, const struct attributes *attributes);

const char *conditions_key(const conditions *all, size_t index);

#endif
