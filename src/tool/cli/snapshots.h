/* The numbered snapshots beside a trace: those of trace.lapse are trace.snapshot-1.lapse and so on. */
#ifndef LAPSE_CLI_SNAPSHOTS_H
#define LAPSE_CLI_SNAPSHOTS_H

#include <glib.h>
#include <stdbool.h>

/* Packs a copy of a trace, which may be running. `entries`, about the whole trace, are added; they and `progress` may
 * be NULL. */
bool pack_copy(const char *trace, const char *path, const GByteArray *entries, void (*progress)(double),
               GError **error);

/* Saves one under the number after the highest that is there. It appears whole or not at all. Returns its path, to be
 * freed; or NULL with `error` set. */
char *snapshot_save(const char *trace, const GByteArray *entries, GError **error);

/* Renames the snapshots of a trace that has been moved within its folder. */
void snapshots_move(const char *old_trace, const char *new_trace);

#endif
