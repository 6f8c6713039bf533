/* Each gap knows the length of those before it, so any question takes a binary search or two. */
#include "tool/read/gaps.h"

#include "tool/read/keys.h"

/* How many end at or before that time. */
static guint count_ended(const struct gap_list *gaps, int64_t time_ns)
{
    guint low = 0;
    for (guint high = (guint)gaps_count(gaps); low < high;) {
        guint middle = low + (high - low) / 2;
        if (gaps_at(gaps, middle).end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The length of a gap up to a time in it, and of all before it. Only differences of these are sure to fit. */
static uint64_t length_through(struct gap gap, int64_t time_ns)
{
    return gap.before_ns + ((uint64_t)time_ns - (uint64_t)gap.start_ns);
}

void gaps_add(struct gap_list *gaps, int64_t start_ns, int64_t end_ns)
{
    if (end_ns < start_ns)
        return;
    if (!gaps->items)
        gaps->items = g_array_new(false, false, sizeof(struct gap));
    guint first = start_ns == INT64_MIN ? 0 : count_ended(gaps, start_ns - 1);
    guint next = first;
    for (; next < gaps->items->len && gaps_at(gaps, next).start_ns <= end_ns; next++) {
        struct gap touched = gaps_at(gaps, next);
        if (touched.start_ns <= start_ns && touched.end_ns >= end_ns)
            return;
        start_ns = MIN(start_ns, touched.start_ns);
        end_ns = MAX(end_ns, touched.end_ns);
    }
    struct gap merged = { gap_time_moved(start_ns, -gaps->shift_ns), gap_time_moved(end_ns, -gaps->shift_ns), 0 };
    g_array_insert_val(g_array_remove_range(gaps->items, first, next - first), first, merged);
    struct gap *items = &g_array_index(gaps->items, struct gap, 0);
    for (guint i = MAX(first, 1); i < gaps->items->len; i++)
        items[i].before_ns = length_through(items[i - 1], items[i - 1].end_ns);
}

static gint compare_starts(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct gap *)left)->start_ns, ((const struct gap *)right)->start_ns);
}

void gaps_add_all(struct gap_list *gaps, GArray *more)
{
    for (size_t i = 0; i < gaps_count(gaps); i++)
        g_array_append_vals(more, (struct gap[]){ gaps_at(gaps, i) }, 1);
    gaps_clear(gaps);
    g_array_sort(more, compare_starts);
    for (guint i = 0; i < more->len; i++)
        gaps_add(gaps, g_array_index(more, struct gap, i).start_ns, g_array_index(more, struct gap, i).end_ns);
}

void gaps_clear(struct gap_list *gaps)
{
    g_clear_pointer(&gaps->items, g_array_unref);
}

struct gap gaps_after(const struct gap_list *gaps, int64_t time_ns)
{
    guint index = count_ended(gaps, time_ns);
    return index < gaps_count(gaps) ? gaps_at(gaps, index) : (struct gap){ INT64_MAX, INT64_MAX, 0 };
}

static uint64_t length_before(const struct gap_list *gaps, int64_t time_ns)
{
    guint ended = count_ended(gaps, time_ns);
    struct gap gap = g_array_index(gaps->items, struct gap, MIN(ended, gaps->items->len - 1));
    time_ns = gap_time_moved(time_ns, -gaps->shift_ns);
    return length_through(gap, CLAMP(time_ns, gap.start_ns, gap.end_ns));
}

int64_t gaps_length_ns(const struct gap_list *gaps, int64_t from_ns, int64_t to_ns)
{
    return gaps->items && from_ns < to_ns ? (int64_t)(length_before(gaps, to_ns) - length_before(gaps, from_ns)) : 0;
}
