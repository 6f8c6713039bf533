/* Everything that is known of native traces before their events are read: which blocks make up each lane of each
 * stream, what the streams define, and how their ticks become time. */
#ifndef LAPSE_READ_NATIVE_CATALOG_H
#define LAPSE_READ_NATIVE_CATALOG_H

#include "tool/read/model.h"
#include "tool/read/native/load.h"
#include "tool/read/native/timebase.h"

/* A stream id below this is a port's constant, which other files may use too. */
#define FIRST_RANDOM_STREAM_ID (UINT64_C(1) << 32)

struct lane {
    struct stream *stream;
    uint32_t number;
    const struct block *blocks; /* in sequence order, with no duplicates */
    size_t block_count;
    uint64_t finished; /* the most that a lane end entry gives */
};

struct sample {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t wall_ns;
};

struct stream {
    uint64_t id; /* distinct in the catalog */
    uint32_t index;
    const char *path; /* of a file that holds it, for messages */
    bool running;
    GArray *blocks; /* of struct block: definitions, then events by lane, then status; each in sequence order */
    GArray *lanes;  /* of struct lane */

    /* From its entries. */
    enum lapse_clock clock;
    uint64_t ticks_per_second;
    uint64_t ring_bytes;
    uint64_t process_key;
    struct process identity;
    const char *boot_id;
    bool has_samples;
    struct sample first_sample;
    struct sample last_sample;
    uint64_t overhead_ticks[2];
    uint64_t dropped_events;
    uint64_t snapshot_wall_ns; /* when it was read while it ran; 0 if it had ended */
    uint32_t *labels;          /* the model's label for each low id, or NO_ID */
    uint32_t label_count;
    GHashTable *other_labels; /* id to the model's label + 1 */
    GHashTable *categories;   /* the model's domain << 32 | number, to text */
    GHashTable *threads;      /* number to the model's thread + 1; filled as events are read */

    uint64_t first_ticks; /* the earliest time that it speaks of */
    struct timebase timebase;
};

/* The streams of one process. */
struct family {
    uint32_t process;
    GPtrArray *streams;
};

struct catalog {
    struct model *model;
    struct files *files;
    struct loader loader;
    GPtrArray *streams;
    GHashTable *streams_by_id;
    GArray *families;

    /* From trace blocks. */
    GByteArray *trace_entries;        /* all but those that describe one packed file */
    GHashTable *packs;                /* the ids of those that were read */
    uint64_t problems[PROBLEM_KINDS]; /* those that packing must carry over, as it removes their cause */
};

struct catalog *catalog_new(struct model *model);
void catalog_free(struct catalog *catalog);

/* Takes over `descriptor`. Returns the number of blocks in the file, or -1 with `error` set. */
int64_t catalog_add_file(struct catalog *catalog, const char *path, int descriptor, bool can_reopen, GError **error);
bool catalog_add_folder(struct catalog *catalog, const char *path, GError **error);

/* Call this once, after adding everything. It fills in the model. */
bool catalog_finish(struct catalog *catalog, GError **error);

static inline struct block *stream_block(const struct stream *stream, size_t index)
{
    return &g_array_index(stream->blocks, struct block, index);
}

static inline struct lane *stream_lane(const struct stream *stream, size_t index)
{
    return &g_array_index(stream->lanes, struct lane, index);
}

/* For tables whose keys are 64-bit numbers. */
static inline void *number_key(uint64_t number)
{
    _Static_assert(sizeof(void *) == sizeof number, "reading traces needs a 64-bit machine");
    return (void *)(uintptr_t)number;
}
GHashTable *number_table_new(GDestroyNotify free_value);

/* The stages of catalog_add_file() and catalog_finish(), each in a file of its own. */
bool manifest_read(struct catalog *catalog, const GArray *blocks, bool *is_cut, uint64_t *missing, GError **error);
void manifest_apply(struct catalog *catalog);
bool definitions_read(struct catalog *catalog, struct stream *stream, GError **error);
bool lanes_arrange(struct catalog *catalog, struct stream *stream, GError **error);
bool lanes_finish(struct catalog *catalog, struct stream *stream, GError **error);
void processes_align(struct catalog *catalog);

/* The model's text for arguments that have zero bytes between them. */
const char *command_text(struct model *model, const char *arguments, size_t bytes);

#endif
