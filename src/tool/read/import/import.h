/* Another tool's trace. Its events may come in any order, so all must be read before the first is given out.
 *
 *     json/ or perfetto/ → producers.c → phases.c → pair.c, flows.c → replay.c
 *     parsed events        as meant      records    paired            the event stream
 *
 * Records go from one stage to the next through sorters, which keep them in temporary files. So memory follows the
 * names, the threads and what is open at one time, and not the events. */
#ifndef LAPSE_READ_IMPORT_IMPORT_H
#define LAPSE_READ_IMPORT_IMPORT_H

#include "tool/read/formats.h"
#include "tool/read/import/attributes.h"
#include "tool/read/import/record.h"
#include "tool/read/memory.h"
#include "tool/read/sorting/record_sorter.h"
#include "tool/read/source.h"

/* How long a trace may be, about 146 years, so that no sum of two times overflows. */
#define MAX_SPAN_NS (INT64_MAX / 2)

/* A process or a thread. It is added to the model only if it has an event. */
struct imported_task {
    uint64_t key;                  /* the numbers of its pid's string and of its tid's */
    const struct interned *id;     /* its pid or tid, as written */
    const char *name;              /* from a metadata event, or NULL */
    const char *labels;            /* likewise, from "process_labels" */
    struct imported_task *process; /* NULL for a process */
    uint32_t index;
    uint32_t model_id; /* NO_ID while it has none */
    int64_t rank;      /* -1 if it has none of its own */
    int64_t first_ns;  /* these two are of the records that were kept */
    int64_t last_ns;
    int64_t last_begin_ns; /* of its latest "B" in the file's order */
    int64_t last_edge_ns;  /* of its latest "B" or "E" */
    GArray *pauses;        /* these two are of struct gap, on the file's clock; or NULL */
    GArray *losses;
    bool has_events;
    bool has_counter_events; /* `has_events` leaves these out: see RECORD_COUNTER_EVENT */
    bool is_on_device;       /* its scopes are a GPU's, and may have the names of the CPU's */
    bool is_restatement;     /* it shows again what other threads did, and is left out */
};

struct import {
    struct model *model;
    char *path;    /* for messages */
    GError *error; /* the first. Every function here is harmless after one */
    struct memory_watch memory;
    struct string_table strings;
    struct pending_fields pending;
    GPtrArray *tasks;
    GHashTable *tasks_by_key;
    struct imported_task *recent_task;

    struct spool unpaired;            /* for the next two */
    struct record_sorter edges;       /* begins and ends, of scopes and of ranges */
    struct record_sorter flow_points; /* not yet paired */
    struct record_sorter records;     /* all that are whole */
    uint64_t serial;                  /* of the next record */
    int64_t first_ns;                 /* these two are of all records, on the file's clock */
    int64_t last_ns;
    int64_t last_range_start_ns; /* in the file's order */
    bool ties_need_order;        /* the file's order of begins at one time may not be how they nest */

    /* What the file says of itself. */
    int64_t rank;    /* of its processes, or -1 */
    int64_t base_ns; /* the wall clock at the file's time 0 */
    bool has_base;
    bool is_own; /* Lapse exported it */
    bool
        is_excerpt; /* a tracing session cut it out of programs' runs, so it has ends without begins, and the reverse */
    bool repeats_keys;    /* a list among the arguments stands for a key that was given several times */
    bool keeps_tie_order; /* begins and ends of one time happened in the order of the file, as in Perfetto's format */
    bool has_raw_counters;
};

/* `spool` keeps the records for as long as the import lives. */
struct import *import_new(struct model *model, struct spool *spool, const char *path);
void import_free(struct import *import);

/* These set the error, unless it is set, and return false. */
bool import_fail(struct import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool import_fail_with_format(struct import *import, const struct unread_format *format);
bool import_fail_at_limit(struct import *import, const char *excess);
/* Whether there is no error, and memory is left. */
bool import_goes_on(struct import *import);

/* Adds the file's next record to one of the import's three sorters. */
void import_add(struct import *import, struct record_sorter *stage, struct imported_record record,
                const void *attributes);
/* Passes on a record that was paired. */
void import_keep(struct import *import, const struct imported_record *record, const void *attributes);

/* `file` is from model_text(), or NULL. */
uint32_t import_label(struct import *import, const struct interned *domain, struct interned *name, const char *file,
                      uint32_t line);
/* With no `tid`, the process. */
struct imported_task *import_task(struct import *import, const struct interned *pid, const struct interned *tid);

static inline struct imported_task *import_thread_of(const struct import *import, const struct imported_record *record)
{
    return g_ptr_array_index(import->tasks, record->thread);
}

/* The index in `open` of the innermost begin with the end's name, or -1. Writers reuse ids, so the end's own thread
 * comes first, and then its process. */
int import_find_begin(const struct import *import, const GPtrArray *open, const struct imported_record *end);

/* Finishes and reads a sorter that is ordered by group, and clears it. `end_group` follows each group's last record. */
void import_read_groups(struct import *import, struct record_sorter *sorter,
                        void (*visit)(void *context, const struct imported_record *record),
                        void (*end_group)(void *context), void *context);

/* Call this after the last event. Ranges get ids from `first_id` up. Returns false with the import's error set. */
bool import_finish(struct import *import, uint64_t first_id);
/* Its two main steps, in order. */
void import_pair_edges(struct import *import, uint64_t first_id);
void import_pair_flows(struct import *import);

/* The wall clock at the first event, since 1970; 0 if the file doesn't say. */
int64_t import_wall_ns(const struct import *import);

/* Takes over a finished import, whose first event gets the time `start_ns`. */
struct source *import_replay(struct import *import, int64_t start_ns);

/* Whether it is a problem if this end, or step of a flow, has nothing to belong to. */
static inline bool import_needs_begin(const struct import *import, const struct imported_record *record)
{
    return !import->is_excerpt && !(record->flags & RECORD_OPTIONAL);
}

#endif
