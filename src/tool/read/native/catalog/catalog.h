/* Everything that is known of native traces before their events are read: which blocks make up each lane of each
 * stream, what the streams define, and how their ticks become time. open.h makes a catalog, and later stages only read
 * it. */
#ifndef LAPSE_READ_NATIVE_CATALOG_CATALOG_H
#define LAPSE_READ_NATIVE_CATALOG_CATALOG_H

#include "tool/read/failure.h"
#include "tool/read/keys.h"
#include "tool/read/memory.h"
#include "tool/read/model.h"
#include "tool/read/native/catalog/timebase.h"
#include "tool/read/native/storage/load.h"

/* A stream id below this is a port's constant, which other files may use too. */
#define FIRST_RANDOM_STREAM_ID (UINT64_C(1) << 32)

struct lane {
    struct stream *stream;
    uint32_t number;
    const struct block *blocks; /* in sequence order, with no duplicates */
    size_t block_count;
    uint64_t finished; /* the most that a lane end entry gives */
};

/* What a stream says of a kind of record. */
struct declaration {
    uint32_t label; /* the model's, for its name */
    bool finishes;
    char types[LAPSE_MAX_RECORD_VALUES + 1];
    const char *keys[LAPSE_MAX_RECORD_VALUES]; /* the names of its values, from model_text() */
};

/* The three clocks, read at one moment. */
struct clock_sync {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t wall_ns;
    uint64_t namespace_ns; /* what the process's time namespace adds to `monotonic_ns`, modulo 2^64 */
};

/* A length of time, on two of them. */
struct clock_stretch {
    uint64_t ticks;
    uint64_t ns;
};

/* From a gap entry, or from a lane's record of a loss. */
struct listed_gap {
    uint64_t thread; /* its number, or 0 */
    bool is_loss;
    uint64_t start; /* in ticks, plus one; or 0 for none */
    uint64_t end;
};

struct stream {
    uint64_t id; /* distinct in the catalog */
    uint32_t index;
    uint32_t process; /* the model's */
    const char *path; /* of a file that holds it, for messages */
    bool running;
    bool is_outlived; /* its process has gone, though another holds the lock on its file */
    GArray *blocks;   /* of struct block: by kind, then lane, then sequence */
    GArray *lanes;    /* of struct lane */
    uint64_t event_bytes;
    bool defers;            /* some block holds deferred events */
    bool lacks_short_calls; /* it is an export, from which the calls under `min_duration_ns` have all been taken */

    /* From its entries. */
    enum lapse_clock clock;
    uint64_t ticks_per_second;
    uint64_t ring_bytes;
    uint64_t process_key;
    struct process identity;
    const char *boot_id;
    const char *run_id;
    bool has_birth;
    uint64_t birth_id;
    uint64_t pid_namespace; /* or 0 */
    GArray *listed_gaps;    /* by thread, and then by time */
    bool has_syncs;
    struct clock_sync first_sync;
    struct clock_sync last_sync;
    struct clock_stretch steady; /* the sum of those between its clock syncs that have no suspend in them */
    uint64_t overhead_ticks[2];
    uint64_t dropped_events;
    uint64_t open_losses;      /* see LAPSE_OPEN_LOSS_COUNT */
    int64_t min_duration_ns;   /* 0 if calls of any length were recorded */
    GArray *short_calls;       /* of struct short_calls, with no process: those that its writer took back. Or NULL */
    uint64_t snapshot_wall_ns; /* when it was read while it ran; 0 if it had ended */
    uint32_t *labels;          /* the model's label for each low id, or NO_ID */
    uint32_t label_count;
    GHashTable *other_labels; /* id to the model's label + 1 */
    GHashTable *categories;   /* the model's domain << 32 | number, to text */
    GHashTable *declarations; /* the number of a record kind that this release lacks, to struct declaration */

    uint64_t first_ticks; /* the earliest time that it speaks of */
    struct timebase timebase;
    uint64_t first_monotonic_ns; /* at the timebase's first tick, as the process reads that clock */
    double monotonic_drift;      /* how much the timebase gains on monotonic time, as a fraction */
};

struct catalog {
    struct model *model;
    struct files *files;
    struct loader loader;
    struct memory_watch memory; /* while definitions are read */
    GPtrArray *streams;
    GHashTable *streams_by_id;
    GPtrArray *processes; /* for each, a GPtrArray of its streams */
    uint64_t event_bytes;
    /* Streams that have only blocks of unknown kinds, which only packing keeps. The first is about the whole trace. */
    GPtrArray *unknown_streams;

    GArray *looks; /* of struct look_entry, until the processes have them */

    /* From trace blocks. */
    GByteArray *trace_entries;        /* all but those that describe one packed file */
    GHashTable *packs;                /* the ids of the packs and run files that were read */
    uint64_t problems[PROBLEM_KINDS]; /* those that packing must carry over, as it removes their cause */
};

static inline struct block *stream_block(const struct stream *stream, size_t index)
{
    return &g_array_index(stream->blocks, struct block, index);
}

static inline struct lane *stream_lane(const struct stream *stream, size_t index)
{
    return &g_array_index(stream->lanes, struct lane, index);
}

/* Converts a time on the process's monotonic clock. Returns false if it is too far from the stream's start. */
static inline bool stream_time_of_monotonic(const struct stream *stream, uint64_t monotonic_ns, int64_t *time_ns)
{
    int64_t since_ns = (int64_t)(monotonic_ns - stream->first_monotonic_ns);
    if (since_ns < -LONGEST_NS / 2 || since_ns > LONGEST_NS / 2)
        return false;
    *time_ns = stream->timebase.first_ns + since_ns + (int64_t)((double)since_ns * stream->monotonic_drift);
    return true;
}

/* Converts a time on the wall clock, which may lie past the stream's last tick. It must have a sync with that clock. */
static inline int64_t stream_time_of_wall(const struct stream *stream, uint64_t wall_ns)
{
    __int128 time_ns =
        (__int128)wall_ns - stream->last_sync.wall_ns + timebase_clamped_ns(&stream->timebase, stream->last_sync.ticks);
    return (int64_t)CLAMP(time_ns, 0, 3 * LONGEST_NS);
}

static inline bool catalog_defers(const struct catalog *catalog)
{
    bool defers = false;
    for (guint i = 0; i < catalog->streams->len; i++)
        defers |= ((const struct stream *)catalog->streams->pdata[i])->defers;
    return defers;
}

struct gap listed_gap_times(const struct stream *stream, const struct listed_gap *gap);

#endif
