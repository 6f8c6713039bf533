/* Which values of their fields set a name's slow calls apart from its others. */
#ifndef LAPSE_ANALYZE_CAUSES_FIELDS_H
#define LAPSE_ANALYZE_CAUSES_FIELDS_H

#include "tool/read/event.h"

/* A condition, as --where would take it, under which calls are slow more often than chance explains. */
struct slow_field {
    const char *key;
    const char *relation;     /* "=", ">=" or "<=" */
    struct lapse_value value; /* a string lasts as long as the tally does */
    uint64_t calls;           /* that meet it */
    uint64_t slow_calls;
    double evidence; /* the logarithm of how much likelier the counts are if it matters */
};

struct field_tally;

struct field_tally *field_tally_new(const struct model *model);
void field_tally_free(struct field_tally *tally);

/* Counts a call. `attributes` may be NULL. */
void field_tally_add(struct field_tally *tally, uint32_t label, const struct attributes *attributes, bool is_slow);

/* A new array of `struct slow_field`, with at most one for each key, the best founded first. */
GArray *field_tally_findings(const struct field_tally *tally);

#endif
