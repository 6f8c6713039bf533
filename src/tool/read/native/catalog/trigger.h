/* Why a snapshot was saved: the call that set off a rule of `lapse record --snapshot-when`. */
#ifndef LAPSE_READ_NATIVE_CATALOG_TRIGGER_H
#define LAPSE_READ_NATIVE_CATALOG_TRIGGER_H

#include "tool/read/native/catalog/catalog.h"

enum trigger_form { TRIGGER_ENDED, TRIGGER_OPEN, TRIGGER_MARK };

/* The values of a trigger entry, in order. */
struct trigger {
    const char *rule;
    const char *domain;
    const char *name;
    enum trigger_form form;
    int64_t length_ns; /* so far, if it was open */
    uint64_t stream;
    uint64_t start_ticks;
    int64_t pid;
    int64_t tid;
    const char *thread;
};

/* Of struct trigger, with texts from the catalog's model. Free it with g_array_unref(). */
GArray *triggers_read(const struct catalog *catalog);

/* Returns false if the trace lacks the trigger's stream. */
bool trigger_start_ns(const struct catalog *catalog, const struct trigger *trigger, int64_t *start_ns);

#endif
