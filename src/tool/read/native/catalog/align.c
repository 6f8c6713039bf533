/* Finds each stream's tick rate, and places all streams on one time line.
 *
 * The streams of a process that read the same clock get one conversion. Those of one boot are placed by monotonic
 * time, and boots by wall clock. Whatever has no wall clock starts when the trace does.
 *
 * Across a suspend of the machine, a counter runs on or restarts while monotonic time stands still. The recorder takes
 * that jump out of a stream's ticks, but the first release did not, and a stream that starts afterwards knows nothing
 * of it. So a rate is never measured across one, and a stream that starts after one is placed by itself. */
#include "tool/read/native/catalog/steps.h"

/* A line of monotonic time: a boot, or a process that names none. */
struct boot {
    __int128 first_ns;           /* the monotonic time at which its earliest stream starts */
    struct clock_sync reference; /* its earliest clock sync that has a wall clock, if any */
};

struct placement {
    struct boot *boot;
    __int128 first_ns; /* the monotonic time of the timebase's first tick */
};

/* What the streams of a process that read one clock know of it. */
struct clock_facts {
    uint64_t first_ticks;
    uint64_t ticks_per_second;
    const struct clock_sync *first;
    const struct clock_sync *last;
    struct clock_stretch steady;
};

static bool has_jump_between(const struct clock_sync *a, const struct clock_sync *b)
{
    return a->wall_ns && b->wall_ns && lapse_clocks_parted(b->monotonic_ns - a->monotonic_ns, b->wall_ns - a->wall_ns);
}

void align_add_sync(struct stream *stream, struct clock_sync sync)
{
    const struct clock_sync *last = &stream->last_sync;
    if (stream->has_syncs && sync.monotonic_ns > last->monotonic_ns && sync.ticks > last->ticks &&
        !has_jump_between(last, &sync)) {
        stream->steady.ticks += sync.ticks - last->ticks;
        stream->steady.ns += sync.monotonic_ns - last->monotonic_ns;
    }
    if (!stream->has_syncs || sync.monotonic_ns < stream->first_sync.monotonic_ns)
        stream->first_sync = sync;
    if (sync.monotonic_ns >= last->monotonic_ns)
        stream->last_sync = sync;
    stream->has_syncs = true;
}

static void gather(struct clock_facts *facts, const struct stream *stream)
{
    facts->first_ticks = MIN(facts->first_ticks, stream->first_ticks);
    facts->ticks_per_second = MAX(facts->ticks_per_second, stream->ticks_per_second);
    facts->steady.ticks += stream->steady.ticks;
    facts->steady.ns += stream->steady.ns;
    if (!stream->has_syncs)
        return;
    if (!facts->first || stream->first_sync.monotonic_ns < facts->first->monotonic_ns)
        facts->first = &stream->first_sync;
    if (!facts->last || stream->last_sync.monotonic_ns > facts->last->monotonic_ns)
        facts->last = &stream->last_sync;
}

/* Returns false, and counts a tick as a nanosecond, if nothing gives the rate. */
static bool set_rate(struct timebase *timebase, const struct clock_facts *facts)
{
    uint64_t ns = 1000000000;
    uint64_t ticks = facts->ticks_per_second;
    if (!ticks && facts->first && facts->steady.ticks && has_jump_between(facts->first, facts->last)) {
        ns = facts->steady.ns;
        ticks = facts->steady.ticks;
    } else if (!ticks && facts->first && facts->last->ticks > facts->first->ticks) {
        ns = facts->last->monotonic_ns - facts->first->monotonic_ns;
        ticks = facts->last->ticks - facts->first->ticks;
    }
    bool is_known = ns && ticks && ns / ticks <= 1000000000;
    if (!is_known)
        ns = ticks = 1;
    unsigned __int128 rate = (((unsigned __int128)ns << 64) + ticks - 1) / ticks;
    unsigned __int128 most_ticks = ((unsigned __int128)LONGEST_NS << 64) / rate;
    /* The room at the top lets `ticks_in_32_bits` be added to any time. */
    const uint64_t ceiling = UINT64_MAX - UINT32_MAX;
    timebase->first_ticks = MIN(facts->first_ticks, ceiling);
    timebase->last_ticks = (uint64_t)MIN(timebase->first_ticks + most_ticks, ceiling);
    timebase->whole = (uint64_t)(rate >> 64);
    timebase->fraction = (uint64_t)rate;
    timebase->ticks_in_32_bits = (UINT32_MAX - 1) / (timebase->whole + 1);
    return is_known;
}

bool align_alone(struct stream *stream)
{
    struct clock_facts facts = { .first_ticks = stream->first_sync.ticks };
    stream->first_ticks = facts.first_ticks;
    gather(&facts, stream);
    return set_rate(&stream->timebase, &facts) && stream->has_syncs;
}

static struct boot *boot_of(GHashTable *boots, const GPtrArray *process, const struct stream *stream, bool is_placed)
{
    const void *key = !is_placed ? (const void *)stream : *stream->boot_id ? (const void *)stream->boot_id : process;
    struct boot *boot = g_hash_table_lookup(boots, key);
    if (!boot) {
        boot = g_new(struct boot, 1);
        *boot = (struct boot){ .first_ns = (__int128)1 << 100 };
        g_hash_table_insert(boots, (void *)key, boot);
    }
    return boot;
}

/* A rate that the stream gives is the hardware's, from which NTP steers monotonic time by at most 500 parts in a
 * million. A rate that was worked out from the syncs is monotonic time's own. */
static double monotonic_drift(const struct timebase *timebase, const struct clock_facts *facts)
{
    if (!facts->ticks_per_second || !facts->first || facts->last->monotonic_ns - facts->first->monotonic_ns < 100000000)
        return 0;
    int64_t ns = timebase_clamped_ns(timebase, facts->last->ticks) - timebase_clamped_ns(timebase, facts->first->ticks);
    return CLAMP((double)ns / (double)(facts->last->monotonic_ns - facts->first->monotonic_ns) - 1, -1e-3, 1e-3);
}

static void place_stream(struct placement *placement, struct stream *stream, const struct clock_facts *facts)
{
    const struct clock_sync *first = facts->first;
    if (first)
        placement->first_ns = (__int128)first->monotonic_ns - timebase_clamped_ns(&stream->timebase, first->ticks);
    else if (stream->clock == LAPSE_CLOCK_MONOTONIC)
        placement->first_ns = stream->timebase.first_ticks;
    stream->first_monotonic_ns = (uint64_t)placement->first_ns + stream->first_sync.namespace_ns;
    stream->monotonic_drift = monotonic_drift(&stream->timebase, facts);
    struct boot *boot = placement->boot;
    if (facts->first_ticks != UINT64_MAX)
        boot->first_ns = MIN(boot->first_ns, placement->first_ns);
    if (first && first->wall_ns && (!boot->reference.wall_ns || first->monotonic_ns < boot->reference.monotonic_ns))
        boot->reference = *first;
}

static void place_process(struct model *model, const GPtrArray *streams, GHashTable *boots,
                          struct placement *placements)
{
    struct clock_facts clocks[LAPSE_CLOCK_MONOTONIC + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++)
        clocks[i] = (struct clock_facts){ .first_ticks = UINT64_MAX };
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        gather(&clocks[stream->clock], stream);
    }
    for (guint i = 0; i < streams->len; i++) {
        struct stream *stream = streams->pdata[i];
        struct clock_facts facts = clocks[stream->clock];
        bool is_apart = facts.first && stream->has_syncs && has_jump_between(facts.first, &stream->first_sync);
        if (is_apart)
            facts.first_ticks = stream->first_ticks;
        if (!set_rate(&stream->timebase, &facts) && stream->lanes->len)
            model->problems[PROBLEM_UNKNOWN_CLOCKS]++;
        struct placement *placement = &placements[stream->index];
        placement->boot = boot_of(boots, streams, stream, facts.first || stream->clock == LAPSE_CLOCK_MONOTONIC);
        if (is_apart)
            facts.first = &stream->first_sync;
        place_stream(placement, stream, &facts);
    }
}

static __int128 first_wall_ns(const struct boot *boot)
{
    return boot->first_ns - boot->reference.monotonic_ns + boot->reference.wall_ns;
}

static double overhead_ns(const struct timebase *timebase, uint64_t ticks_in_1024)
{
    return (double)ticks_in_1024 / 1024 * ((double)timebase->whole + (double)timebase->fraction * 0x1p-64);
}

static void describe_times(struct process *process, const struct stream *stream)
{
    if (stream->has_syncs)
        process->last_ns = MAX(process->last_ns, timebase_clamped_ns(&stream->timebase, stream->last_sync.ticks));
    if (stream->snapshot_wall_ns && stream->last_sync.wall_ns && !stream->identity.finished)
        process->last_ns = MAX(process->last_ns, stream_time_of_wall(stream, stream->snapshot_wall_ns));
    if (stream->overhead_ticks[1] && process->overhead_around_ns == 0) {
        process->overhead_inside_ns = overhead_ns(&stream->timebase, stream->overhead_ticks[0]);
        process->overhead_around_ns = overhead_ns(&stream->timebase, stream->overhead_ticks[1]);
    }
}

void align_processes(struct catalog *catalog)
{
    struct model *model = catalog->model;
    g_autoptr(GHashTable) boots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree struct placement *placements = g_new0(struct placement, catalog->streams->len + 1);
    for (guint i = 0; i < catalog->processes->len; i++)
        place_process(model, catalog->processes->pdata[i], boots, placements);

    __int128 start_ns = INT64_MAX;
    for (guint i = 0; i < catalog->streams->len; i++)
        if (placements[i].boot && placements[i].boot->reference.wall_ns)
            start_ns = MIN(start_ns, first_wall_ns(placements[i].boot));
    model->wall_ns = start_ns > 0 && start_ns < INT64_MAX ? (int64_t)start_ns : 0;

    for (guint i = 0; i < catalog->streams->len; i++) {
        struct stream *stream = catalog->streams->pdata[i];
        const struct boot *boot = placements[i].boot;
        LAPSE_ASSERT(boot && stream->index == i);
        __int128 first_ns = placements[i].first_ns - boot->first_ns;
        if (boot->reference.wall_ns)
            first_ns += first_wall_ns(boot) - start_ns;
        stream->timebase.first_ns = (int64_t)CLAMP(first_ns, 0, 2 * LONGEST_NS - 1);
        describe_times(model_process(model, stream->process), stream);
    }
}
