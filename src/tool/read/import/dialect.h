/* What the importers and the exports agree on beyond the formats themselves. docs/import-export.md explains it.
 *
 * Each key may stand in an event's "args", where viewers show it, or beside them, where they don't. */
#ifndef LAPSE_READ_IMPORT_DIALECT_H
#define LAPSE_READ_IMPORT_DIALECT_H

#include <stdint.h>

#define DIALECT_PREFIX "lapse."
#define DIALECT_FIELD DIALECT_PREFIX "field." /* goes before a user's key that itself starts with the prefix */
#define DIALECT_DOMAIN DIALECT_PREFIX "domain"
#define DIALECT_COLOR DIALECT_PREFIX "color" /* "#AARRGGBB" */
#define DIALECT_DELTA DIALECT_PREFIX "delta" /* on a counter event: what was added to reach its value */
#define DIALECT_CARRIED \
    DIALECT_PREFIX "carried" /* on a counter event: it is the total of earlier ones, and no sample */
#define DIALECT_CROSSES DIALECT_PREFIX "crosses" /* on an async pair that stands for a scope of its thread */
#define DIALECT_OPEN DIALECT_PREFIX "open"       /* on an end: the scope never ended, and was given up here */
#define DIALECT_LOST DIALECT_PREFIX "lost"       /* on an end: the true end was lost */
#define DIALECT_CLIPPED DIALECT_PREFIX "clipped" /* on an end: a window had cut it, or it lay across a gap */
#define DIALECT_RUNNING DIALECT_PREFIX "running" /* likewise, and it was still open at the window's end */
#define DIALECT_KIND DIALECT_PREFIX "kind"   /* on what is there only to be seen: a span's life, a lock, a resource */
#define DIALECT_TRACK DIALECT_PREFIX "track" /* an interval's own track. It is read back as a field */
#define DIALECT_TID DIALECT_PREFIX "tid"     /* the thread of an event on one of its process's Perfetto tracks */
#define DIALECT_RANK DIALECT_PREFIX "rank"   /* beside a process's name */
#define DIALECT_NO_CATEGORY DIALECT_PREFIX "none"  /* the "cat" of what has none, where viewers need one */
#define DIALECT_PROBLEMS DIALECT_PREFIX "problems" /* the name of a metadata event that holds the counts */
/* The name of an event that lists a gap of its thread, or with no "tid" of its process. Its arguments are "kind", which
 * is "pause" or "loss", and "start_ns" and "end_ns" on the file's clock, either of which is left out if unbounded. */
#define DIALECT_GAP DIALECT_PREFIX "gap"

/* The ARGB colour of one of Chrome's "cname" values, or 0. */
uint32_t color_of_cname(const char *cname);
const char *nearest_cname(uint32_t color);

#endif
