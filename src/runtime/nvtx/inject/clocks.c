/* Clocks form a graph, whose links are the program's sync points. A conversion follows links until it reaches a clock
 * that we can read ourselves. For such a clock we take the sync points, and only when its time stamps need one. */
#include "runtime/nvtx/inject/clocks.h"

#include "runtime/nvtx/inject/catalog.h"
#include "runtime/nvtx/inject/scopes.h"
#include "runtime/nvtx/inject/sync_points.h"
#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/support/trie.h"

enum { NS_PER_SECOND = 1000000000, MAX_LINKS_IN_A_ROW = 4, READING_TRIES = 3, TOLERANCE_NS = 100 };

/* How to read a clock: by one of the three. */
struct clock_source {
    uint64_t (*read_system)(void);
    int64_t (*read)(void);
    int64_t (*read_with)(void *data);
    void *data;
};

/* A clock that we can read. Its side of `points` is 0, and ours is 1. */
struct readable_clock {
    struct lapse_trie_node node; /* keyed by id and domain; a predefined one is in the global domain */
    struct clock_source source;
    struct lapse_sync_points *points;
    _Atomic int64_t checked_until; /* its reading when `points` were last found to be right */
};

struct registered_clock {
    struct lapse_trie_node node; /* keyed by id and domain, and in the other two tables by type and by scope */
    struct nvtx_time_domain given;
};

struct clock_link {
    struct lapse_trie_node node; /* keyed by domain and the two ids, of which the lower is side 0 */
    struct lapse_sync_points *points;
    struct clock_link *next;
    atomic_bool is_listed;
    uint32_t domain;
    uint64_t ids[2];
};

static struct lapse_trie readable_clocks, clocks_by_id, clocks_by_type, clocks_by_scope, links_by_ends;
static _Atomic(struct clock_link *) links;

static void *find(struct lapse_trie *table, uint32_t domain, uint64_t id)
{
    return lapse_trie_find(table, id, &domain, sizeof domain);
}

static bool is_ours(uint64_t id)
{
    return id == NVTX_ABI_CLOCK_TOOL || id == NVTX_ABI_CLOCK_MONOTONIC || id == NVTX_ABI_CLOCK_MONOTONIC_COARSE ||
           id == NVTX_ABI_CLOCK_STEADY;
}

static struct clock_source system_source(uint64_t id)
{
    switch (id) {
    case NVTX_ABI_CLOCK_TSC:
        return (struct clock_source){ .read_system = lapse_os_counter };
    case NVTX_ABI_CLOCK_REALTIME:
    case NVTX_ABI_CLOCK_REALTIME_COARSE:
    case NVTX_ABI_CLOCK_TIMESPEC:
    case NVTX_ABI_CLOCK_SYSTEM:
        return (struct clock_source){ .read_system = lapse_os_wall_ns };
    case NVTX_ABI_CLOCK_MONOTONIC_RAW:
        return (struct clock_source){ .read_system = lapse_os_unsteered_ns };
    case NVTX_ABI_CLOCK_BOOTTIME:
        return (struct clock_source){ .read_system = lapse_os_since_boot_ns };
    default:
        return (struct clock_source){ 0 };
    }
}

static bool is_system(uint64_t id)
{
    return is_ours(id) || system_source(id).read_system || id == NVTX_ABI_CLOCK_TIME;
}

/* A type that we can't read, such as a GPU's timer, stands for the first clock that was registered with it. */
static uint64_t resolve(uint32_t domain, uint64_t id)
{
    const struct registered_clock *clock = is_system(id) ? NULL : find(&clocks_by_type, domain, id);
    return is_ours(id) ? NVTX_ABI_CLOCK_TOOL : clock ? clock->given.id : id;
}

/* 0 if it is unknown. */
static double ticks_per_second(uint32_t domain, uint64_t id)
{
    const struct registered_clock *clock = find(&clocks_by_id, domain, id);
    if (clock && clock->given.ticks_per_second > 0)
        return (double)clock->given.ticks_per_second;
    id = clock ? clock->given.type : id;
    return id == NVTX_ABI_CLOCK_TIME ? 1 : is_system(id) && id != NVTX_ABI_CLOCK_TSC ? NS_PER_SECOND : 0;
}

static double nominal_slope(uint32_t domain, uint64_t from, uint64_t to)
{
    double from_rate = ticks_per_second(domain, from);
    return from_rate > 0 ? ticks_per_second(domain, to) / from_rate : 0;
}

/* Reads a clock and ours at one moment, and returns how far apart the two readings may be. */
static int64_t read_both(const struct clock_source *source, int64_t point[2])
{
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < READING_TRIES; i++) {
        int64_t before_ns = (int64_t)lapse_os_monotonic_ns();
        int64_t time = source->read_system ? (int64_t)source->read_system()
                       : source->read      ? source->read()
                                           : source->read_with(source->data);
        int64_t taken_ns = (int64_t)lapse_os_monotonic_ns() - before_ns;
        if (taken_ns < least_ns) {
            least_ns = taken_ns;
            point[0] = time;
            point[1] = before_ns + taken_ns / 2;
        }
    }
    return least_ns;
}

/* Adds a point if those so far have drifted. Without need, one would only add its own error to every length. */
static void check_points(struct readable_clock *clock, double slope)
{
    int64_t point[2] = { 0 };
    int64_t error_ns = read_both(&clock->source, point) + TOLERANCE_NS;
    int64_t expected_ns = point[0];
    if (!lapse_sync_points_convert(clock->points, 0, slope, &expected_ns) || expected_ns < point[1] - error_ns ||
        expected_ns > point[1] + error_ns)
        lapse_sync_points_add(clock->points, point);
    clock->checked_until = point[0];
}

/* The first source that a clock is given stays. */
static struct readable_clock *add_source(uint32_t domain, uint64_t id, struct clock_source source)
{
    struct readable_clock *found = find(&readable_clocks, domain, id);
    if (found)
        return found;
    struct readable_clock clock = { .source = source, .points = lapse_os_keep(sizeof *clock.points) };
    if (!clock.points)
        return NULL;
    check_points(&clock, 0);
    clock.checked_until = INT64_MIN;
    return lapse_trie_add(&readable_clocks, id, &domain, sizeof domain, &clock, sizeof clock);
}

void lapse_inject_clocks_prepare(void)
{
    add_source(0, NVTX_ABI_CLOCK_TSC, system_source(NVTX_ABI_CLOCK_TSC));
}

static bool convert_by_reading(uint32_t domain, uint64_t id, int64_t *time)
{
    struct clock_source source = system_source(id);
    struct readable_clock *clock = source.read_system ? add_source(0, id, source) : find(&readable_clocks, domain, id);
    if (!clock)
        return false;
    double slope = nominal_slope(domain, id, NVTX_ABI_CLOCK_TOOL);
    if (*time > clock->checked_until)
        check_points(clock, slope);
    return lapse_sync_points_convert(clock->points, 0, slope, time);
}

/* Whole seconds and the rest are scaled apart, since a double can't hold the nanoseconds since 1970. */
static bool ns_since_epoch(int64_t ticks_per_second, int64_t *time)
{
    if (ticks_per_second <= 0)
        return false;
    int64_t rest_ns = (int64_t)((double)(*time % ticks_per_second) * NS_PER_SECOND / (double)ticks_per_second);
    return !__builtin_mul_overflow(*time / ticks_per_second, NS_PER_SECOND, time) &&
           !__builtin_add_overflow(*time, rest_ns, time);
}

/* For a clock of the system's, or one that is described as being like one. */
static bool convert_by_kind(uint32_t domain, uint64_t id, int64_t *time)
{
    const struct registered_clock *clock = find(&clocks_by_id, domain, id);
    struct nvtx_time_domain kind = clock ? clock->given : (struct nvtx_time_domain){ .type = id };
    if (kind.type == NVTX_ABI_CLOCK_TIME)
        kind = (struct nvtx_time_domain){ .ticks_per_second = 1, .epoch = NVTX_ABI_EPOCH_UNIX };
    if (is_system(kind.type))
        return is_ours(kind.type) || convert_by_reading(domain, kind.type, time);
    if (kind.epoch != NVTX_ABI_EPOCH_UNIX && kind.epoch != NVTX_ABI_EPOCH_BOOT)
        return false;
    uint64_t like = kind.epoch == NVTX_ABI_EPOCH_UNIX ? NVTX_ABI_CLOCK_REALTIME : NVTX_ABI_CLOCK_BOOTTIME;
    return ns_since_epoch(kind.ticks_per_second, time) && convert_by_reading(domain, like, time);
}

/* The clocks that a conversion has come through. */
struct clock_route {
    uint64_t ids[MAX_LINKS_IN_A_ROW + 1];
    unsigned count;
};

static bool is_on_route(const struct clock_route *route, uint64_t id)
{
    for (unsigned i = 0; i < route->count; i++)
        if (route->ids[i] == id)
            return true;
    return false;
}

/* What we measure comes first, then the program's sync points, and then its description of the clock. */
static bool convert(uint32_t domain, uint64_t id, struct clock_route route, int64_t *time) // NOLINT(misc-no-recursion)
{
    if (is_system(id))
        return convert_by_kind(domain, id, time);
    if (convert_by_reading(domain, id, time))
        return true;
    route.ids[route.count++] = id;
    for (const struct clock_link *link = links; link && route.count <= MAX_LINKS_IN_A_ROW; link = link->next) {
        int side = link->ids[1] == id;
        if (link->domain != domain || link->ids[side] != id || is_on_route(&route, link->ids[!side]))
            continue;
        int64_t linked = *time;
        if (lapse_sync_points_convert(link->points, side, nominal_slope(domain, link->ids[0], link->ids[1]), &linked) &&
            convert(domain, link->ids[!side], route, &linked)) {
            *time = linked;
            return true;
        }
    }
    return convert_by_kind(domain, id, time);
}

bool lapse_inject_time(struct lapse_event_domain target, uint64_t clock, uint64_t scope, int64_t time,
                       uint64_t *time_ns)
{
    for (; !clock && scope; scope = lapse_inject_scope_parent(target, scope)) {
        const struct registered_clock *of_scope = find(&clocks_by_scope, target.id, scope);
        clock = of_scope ? of_scope->given.id : 0;
    }
    if (clock && !convert(target.id, resolve(target.id, clock), (struct clock_route){ 0 }, &time))
        return false;
    *time_ns = (uint64_t)time;
    return time > 0;
}

uint64_t lapse_inject_register_clock(nvtx_domain domain, const struct nvtx_time_domain *given)
{
    uint32_t in = lapse_inject_domain(domain).id;
    if (!given) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
        return 0;
    }
    struct registered_clock clock = { .given = *given };
    clock.given.id = lapse_inject_id(given->id);
    if (given->type)
        lapse_trie_add(&clocks_by_type, given->type, &in, sizeof in, &clock, sizeof clock);
    if (given->scope)
        lapse_trie_add(&clocks_by_scope, given->scope, &in, sizeof in, &clock, sizeof clock);
    return lapse_trie_add(&clocks_by_id, clock.given.id, &in, sizeof in, &clock, sizeof clock) ? clock.given.id : 0;
}

/* A source is called only within the program's own calls that name its clock, so never after it is torn down. */
static void take_source(nvtx_domain domain, uint64_t clock, struct clock_source source)
{
    uint32_t in = lapse_inject_domain(domain).id;
    if (!source.read && !source.read_with)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    else if (!is_system(clock))
        add_source(in, resolve(in, clock), source);
}

void lapse_inject_clock_source(nvtx_domain domain, uint64_t clock, uint64_t flags, int64_t (*read)(void))
{
    (void)flags;
    take_source(domain, clock, (struct clock_source){ .read = read });
}

void lapse_inject_clock_source_with(nvtx_domain domain, uint64_t clock, uint64_t flags, int64_t (*read)(void *),
                                    void *data)
{
    (void)flags;
    take_source(domain, clock, (struct clock_source){ .read_with = read, .data = data });
}

/* Finds or makes the link between two clocks, and sets `*from_side`. Returns NULL if memory has run out. */
static struct clock_link *link_between(nvtx_domain domain, uint64_t from, uint64_t to, int *from_side)
{
    struct clock_link fresh = { .domain = lapse_inject_domain(domain).id };
    from = resolve(fresh.domain, from);
    to = resolve(fresh.domain, to);
    *from_side = from > to;
    fresh.ids[*from_side] = from;
    fresh.ids[!*from_side] = to;
    struct clock_link *link = lapse_trie_find(&links_by_ends, fresh.domain, fresh.ids, sizeof fresh.ids);
    if (!link && (fresh.points = lapse_os_keep(sizeof *fresh.points)))
        link = lapse_trie_add(&links_by_ends, fresh.domain, fresh.ids, sizeof fresh.ids, &fresh, sizeof fresh);
    if (link && !atomic_exchange(&link->is_listed, true)) {
        struct clock_link *head = links;
        do
            link->next = head;
        while (!atomic_compare_exchange_weak(&links, &head, link));
    }
    return link;
}

/* A table that is longer than what is kept is thinned evenly. One that repeats earlier points is taken from where
 * it goes beyond them. */
void lapse_inject_sync_points(nvtx_domain domain, uint64_t from, uint64_t to, const struct nvtx_sync_point *points,
                              size_t count)
{
    int side;
    struct clock_link *link = link_between(domain, from, to, &side);
    bool is_sound = !count;
    size_t step = count / LAPSE_SYNC_POINTS + 1;
    for (size_t i = 0; link && points && i < count; i = i + 1 < count && i + step >= count ? count - 1 : i + step) {
        int64_t point[2];
        point[side] = points[i].from;
        point[!side] = points[i].to;
        is_sound = lapse_sync_points_add(link->points, point);
    }
    if (!is_sound)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
}

void lapse_inject_sync_point(nvtx_domain domain, uint64_t from, uint64_t to, int64_t from_time, int64_t to_time)
{
    lapse_inject_sync_points(domain, from, to, &(struct nvtx_sync_point){ from_time, to_time }, 1);
}

void lapse_inject_sync_slope(nvtx_domain domain, uint64_t from, uint64_t to, double slope, int64_t from_time,
                             int64_t to_time)
{
    int side;
    struct clock_link *link = link_between(domain, from, to, &side);
    if (link && slope > 0)
        link->points->slope = side ? 1 / slope : slope;
    else
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    lapse_inject_sync_point(domain, from, to, from_time, to_time);
}
