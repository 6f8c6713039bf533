/* Gathers and writes `Chart` of viewer/src/data.ts. */
#include "tool/output/page/durations.h"

#include "tool/output/page/list.h"

enum { MOST_POINTS = 1024, FEWEST_POINTS = 32, POINT_BYTES = 44 /* more than is usual */ };

/* The longest of some calls. */
struct chart_point {
    int64_t start_ns;
    int64_t length_ns;
    int64_t sum_ns;
    int64_t calls;
    uint32_t thread;
};

struct duration_chart {
    struct chart_point *points;
    uint32_t count;
    uint32_t calls_seen;
    int64_t first_ns;
    double points_per_ns; /* negative if each call has a point of its own */
};

struct duration_charts {
    const GArray *ranking;
    GArray *by_name; /* of struct duration_chart */
    uint32_t names;
    size_t bytes;
};

static uint64_t calls_at(const struct overview *overview, uint32_t rank)
{
    return summary_row(overview->summary, g_array_index(overview->ranking, uint32_t, rank))->durations.count;
}

static size_t bytes_needed(const struct overview *overview, uint32_t names, uint32_t most_points)
{
    size_t points = names;
    for (uint32_t rank = 0; rank < names; rank++)
        points += MIN(calls_at(overview, rank), most_points);
    return points * POINT_BYTES;
}

struct duration_charts *duration_charts_new(const struct overview *overview, uint32_t names, size_t allowance_bytes)
{
    struct duration_charts *charts = g_new(struct duration_charts, 1);
    *charts = (struct duration_charts){ overview->ranking,
                                        .by_name = g_array_new(FALSE, TRUE, sizeof(struct duration_chart)) };
    uint32_t share = MOST_POINTS;
    while (share > FEWEST_POINTS && bytes_needed(overview, names, share) > allowance_bytes / 4 * 3)
        share /= 2;
    for (; charts->names < names; charts->names++) {
        uint32_t name = g_array_index(overview->ranking, uint32_t, charts->names);
        uint64_t calls = calls_at(overview, charts->names);
        /* The names with the most time have full charts, however many others there are. */
        uint32_t count = (uint32_t)MIN(calls, charts->bytes < allowance_bytes / 8 ? MOST_POINTS : share);
        if (charts->bytes + (count + 1) * (size_t)POINT_BYTES > allowance_bytes)
            break;
        charts->bytes += (count + 1) * (size_t)POINT_BYTES;
        if (!count)
            continue;
        const struct call_starts *starts = &g_array_index(overview->starts, struct call_starts, name);
        *ARRAY_ITEM(charts->by_name, struct duration_chart, name) = (struct duration_chart){
            .points = g_new0(struct chart_point, count),
            .count = count,
            .first_ns = starts->first_ns,
            .points_per_ns = calls == count ? -1 : count / ((double)starts->last_ns - (double)starts->first_ns + 1),
        };
    }
    return charts;
}

void duration_charts_free(struct duration_charts *charts)
{
    for (guint name = 0; name < charts->by_name->len; name++)
        g_free(g_array_index(charts->by_name, struct duration_chart, name).points);
    g_array_unref(charts->by_name);
    g_free(charts);
}

size_t duration_charts_bytes(const struct duration_charts *charts)
{
    return charts->bytes;
}

void duration_charts_add(struct duration_charts *charts, const struct instance *call)
{
    struct duration_chart *chart = ARRAY_ITEM(charts->by_name, struct duration_chart, call->name);
    if (!chart->count)
        return;
    double place = chart->points_per_ns < 0 ? chart->calls_seen++
                                            : ((double)call->start_ns - (double)chart->first_ns) * chart->points_per_ns;
    struct chart_point *point = &chart->points[(uint32_t)CLAMP(place, 0, chart->count - 1)];
    int64_t length_ns = call->end_ns - call->start_ns;
    point->sum_ns = add_durations(point->sum_ns, length_ns);
    if (point->calls++ && length_ns <= point->length_ns)
        return;
    point->start_ns = call->start_ns;
    point->length_ns = length_ns;
    point->thread = call->thread;
}

static void write_point(struct bounded_list *points, const struct chart_point *point)
{
    WRITE_NUMBERS(list_open_item(points), point->thread, point->start_ns, point->length_ns);
    if (point->calls > 1)
        WRITE_NUMBERS(points->json, point->calls, point->sum_ns / point->calls);
    list_close_item(points);
}

void duration_charts_append(const struct duration_charts *charts, json_writer *json)
{
    struct bounded_list list = list_open(json, "charts", charts->bytes);
    for (bool fits = true; fits && list.count < charts->names; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(charts->ranking, uint32_t, list.count);
        const struct duration_chart *chart = ARRAY_ITEM(charts->by_name, struct duration_chart, name);
        struct bounded_list points = { list_open_item(&list), .limit_bytes = SIZE_MAX };
        for (uint32_t i = 0; i < chart->count; i++)
            if (chart->points[i].calls)
                write_point(&points, &chart->points[i]);
    }
    json_close(json, ']');
}
