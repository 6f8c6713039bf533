/* Each snapshot ties its clocks to the one among them that is nearest to the trace's. A time follows such ties until it
 * is on the trace's clock, using for each the latest snapshot that precedes it, as Perfetto does.
 *
 * The arithmetic is unsigned, so that nonsense wraps around, and is then refused as too long a trace. */
#include "tool/read/perfetto/clocks.h"

#include "tool/read/keys.h"

enum { MOST_TIES = 8 };

struct clock_tie {
    uint64_t own_ns;
    uint64_t other_ns;
    uint32_t other;
};

struct shared_clock {
    uint64_t id;
    uint64_t unit_ns;
    GArray *ties; /* by `own_ns` */
};

struct own_clock {
    uint32_t id;
    bool is_incremental;
    bool is_placed;
    uint64_t unit_ns;
    uint64_t last; /* in its own unit */
    struct clock_tie tie;
};

static void free_clock(void *clock)
{
    g_array_unref(((struct shared_clock *)clock)->ties);
    g_free(clock);
}

void clocks_init(struct shared_clocks *clocks)
{
    *clocks = (struct shared_clocks){ keyed_table_new(free_clock), PERFETTO_CLOCK_BOOTTIME };
}

void clocks_clear(struct shared_clocks *clocks)
{
    g_hash_table_unref(clocks->by_id);
}

static bool is_own(uint32_t clock)
{
    return clock >= PERFETTO_CLOCK_FIRST_OWN && clock <= PERFETTO_CLOCK_LAST_OWN;
}

static uint64_t unit_of(const Perfetto__Snapshot__Reading *reading)
{
    return reading->unit_ns ? reading->unit_ns : 1;
}

static uint64_t distance(const struct shared_clocks *clocks, uint32_t clock)
{
    return clock == clocks->trace_clock        ? 0
           : clock == PERFETTO_CLOCK_BOOTTIME  ? 1
           : clock == PERFETTO_CLOCK_MONOTONIC ? 2
                                               : (uint64_t)clock + 3;
}

/* The reading of the shared clock that is nearest to the trace's, or NULL. */
static const Perfetto__Snapshot__Reading *reference_of(const struct shared_clocks *clocks,
                                                       const Perfetto__Snapshot *snapshot)
{
    const Perfetto__Snapshot__Reading *nearest = NULL;
    for (size_t i = 0; i < snapshot->n_readings; i++) {
        const Perfetto__Snapshot__Reading *reading = snapshot->readings[i];
        if (!is_own(reading->clock) &&
            (!nearest || distance(clocks, reading->clock) < distance(clocks, nearest->clock)))
            nearest = reading;
    }
    return nearest;
}

static struct clock_tie tie_of(const Perfetto__Snapshot__Reading *reading, const Perfetto__Snapshot__Reading *reference)
{
    return (struct clock_tie){ reading->time * unit_of(reading), reference->time * unit_of(reference),
                               reference->clock };
}

void clocks_add_snapshot(struct shared_clocks *clocks, const Perfetto__Snapshot *snapshot)
{
    if (snapshot->trace_clock && !is_own(snapshot->trace_clock))
        clocks->trace_clock = snapshot->trace_clock;
    const Perfetto__Snapshot__Reading *reference = reference_of(clocks, snapshot);
    for (size_t i = 0; i < snapshot->n_readings; i++) {
        const Perfetto__Snapshot__Reading *reading = snapshot->readings[i];
        if (is_own(reading->clock))
            continue;
        struct shared_clock *clock = keyed_table_ensure(clocks->by_id, reading->clock, sizeof *clock);
        GArray *ties = clock->ties = clock->ties ? clock->ties : g_array_new(false, false, sizeof(struct clock_tie));
        clock->unit_ns = unit_of(reading);
        struct clock_tie tie = tie_of(reading, reference);
        /* A clock that was set back no longer says which snapshot a time follows. The earlier ones are kept. */
        if (reading != reference &&
            (!ties->len || g_array_index(ties, struct clock_tie, ties->len - 1).own_ns <= tie.own_ns))
            g_array_append_val(ties, tie);
    }
}

static struct own_clock *find_own(GArray *own, uint32_t id)
{
    for (guint i = 0; own && i < own->len; i++)
        if (g_array_index(own, struct own_clock, i).id == id)
            return &g_array_index(own, struct own_clock, i);
    return NULL;
}

void clocks_add_own(const struct shared_clocks *clocks, GArray **own, const Perfetto__Snapshot *snapshot)
{
    const Perfetto__Snapshot__Reading *reference = reference_of(clocks, snapshot);
    for (size_t i = 0; i < snapshot->n_readings; i++) {
        const Perfetto__Snapshot__Reading *reading = snapshot->readings[i];
        if (!is_own(reading->clock))
            continue;
        struct own_clock fresh = { reading->clock,    reading->is_incremental,
                                   reference != NULL, unit_of(reading),
                                   reading->time,     tie_of(reading, reference ? reference : reading) };
        struct own_clock *clock = find_own(*own, reading->clock);
        *own = *own ? *own : g_array_new(false, false, sizeof fresh);
        if (clock)
            *clock = fresh;
        else
            g_array_append_val(*own, fresh);
    }
}

/* The latest that precedes the time, or else the first. There is one. */
static const struct clock_tie *tie_at(const GArray *ties, uint64_t time_ns)
{
    guint low = 0;
    for (guint high = ties->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        *(g_array_index(ties, struct clock_tie, middle).own_ns <= time_ns ? &low : &high) = middle;
    }
    return &g_array_index(ties, struct clock_tie, low);
}

static const struct shared_clock *find_shared(const struct shared_clocks *clocks, uint64_t id)
{
    return g_hash_table_lookup(clocks->by_id, &id);
}

/* A shared clock that nothing ties to the trace's is taken for it, as in a trace with no snapshot at all. */
static uint64_t on_trace_clock(const struct shared_clocks *clocks, uint32_t id, uint64_t time_ns)
{
    for (int step = 0; step < MOST_TIES && id != clocks->trace_clock; step++) {
        const struct shared_clock *clock = find_shared(clocks, id);
        if (!clock || !clock->ties->len)
            break;
        const struct clock_tie *tie = tie_at(clock->ties, time_ns);
        time_ns += tie->other_ns - tie->own_ns;
        id = tie->other;
    }
    return time_ns;
}

bool clocks_convert(const struct shared_clocks *clocks, GArray *own, uint32_t id, uint64_t time, int64_t *time_ns)
{
    if (is_own(id)) {
        struct own_clock *clock = find_own(own, id);
        if (!clock || !clock->is_placed)
            return false;
        clock->last = clock->is_incremental ? clock->last + time : time;
        time = clock->last * clock->unit_ns + clock->tie.other_ns - clock->tie.own_ns;
        id = clock->tie.other;
    } else if (find_shared(clocks, id)) {
        time *= find_shared(clocks, id)->unit_ns;
    }
    *time_ns = (int64_t)on_trace_clock(clocks, id, time);
    return true;
}

bool clocks_wall_base(const struct shared_clocks *clocks, int64_t *base_ns)
{
    const struct shared_clock *wall = find_shared(clocks, PERFETTO_CLOCK_REALTIME);
    if (!wall || !wall->ties->len)
        return false;
    uint64_t wall_ns = g_array_index(wall->ties, struct clock_tie, 0).own_ns;
    *base_ns = (int64_t)(wall_ns - on_trace_clock(clocks, PERFETTO_CLOCK_REALTIME, wall_ns));
    return true;
}
