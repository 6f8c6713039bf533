/* A look at a thread of another process: the kernel's totals for it, from /proc. It tells how the thread has spent the
 * time since its last event, which no reading covers. */
#ifndef LAPSE_READ_NATIVE_CATALOG_LOOK_H
#define LAPSE_READ_NATIVE_CATALOG_LOOK_H

#include "format/decode.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The values of a look entry, in order. */
struct look_entry {
    uint64_t birth_id;
    uint64_t wall_ns;
    uint64_t tid;
    uint64_t cpu_ns;
    uint64_t queued_ns;
    bool is_runnable;
};

/* Returns a struct look_entry for each thread that the process has now, which may be none. Free it with
 * g_array_unref(). */
GArray *look_at_process(int64_t pid, uint64_t birth_id);

/* Whether the process is known to have ended: it ran in this boot and pid namespace, and nothing has its id now. The
 * lock on its file can't tell, since a forked child keeps that. */
bool look_finds_no_process(const char *boot_id, uint64_t pid_namespace, int64_t pid);

/* Appends to an array of them the one whose entry has these values. */
void look_read(GArray *looks, struct lapse_cursor *values);

/* Appends its entry, unless `entries` is large enough already. */
void look_append(GByteArray *entries, const struct look_entry *look);

#endif
