#include "tool/output/live.h"

#include "tool/output/labels.h"
#include "tool/output/text.h"
#include "tool/read/keys.h"

#include <math.h>

enum { MOST_INDENTS = 24 };

struct row_order {
    const struct live_frame *frame;
    const struct live_choices *choices;
    const struct live_row *rows;
};

struct placed_row {
    uint32_t index;
    uint32_t depth;
};

/* Three significant digits, such as "0.20", "312" or "1.25M". */
static void append_rate(GString *out, double rate)
{
    const char *suffix = rate >= 999.5e3 ? "M" : rate >= 999.5 ? "k" : "";
    rate /= *suffix == 'M' ? 1e6 : *suffix ? 1e3 : 1;
    append_formatted(out, rate == 0 || rate >= 99.95 ? "%.0f" : rate >= 9.995 ? "%.1f" : "%.2f", rate);
    g_string_append(out, suffix);
}

static void append_left_out(GString *out, const struct left_out *left_out)
{
    const char *opening = "\nNot recorded: ";
    if (left_out->min_duration_ns) {
        append_duration(g_string_append(g_string_append(out, opening), "calls under "),
                        (double)left_out->min_duration_ns);
        opening = ", ";
    }
    for (guint i = 0; left_out->patterns && i < left_out->patterns->len; i++) {
        append_for_terminal(g_string_append_c(g_string_append(out, i ? ", " : opening), '\''),
                            left_out->patterns->pdata[i]);
        g_string_append_c(out, '\'');
    }
}

void live_write_status(FILE *out, const struct live_frame *frame, const char *title)
{
    const struct follow_status *status = &frame->status;
    double events = (double)status->read_events + (double)status->skipped_events;
    g_autoptr(GString) text = g_string_new(NULL);
    append_for_terminal(text, title);
    if (status->has_writers)
        g_string_append_printf(text, ": %u process%s, ", status->processes, status->processes == 1 ? "" : "es");
    else
        g_string_append(text, ": the recording has ended. It had ");
    append_rate(text, events / (double)frame->window_ns * 1e9);
    g_string_append_printf(text, " events/s over %s last ", status->has_writers ? "the" : "its");
    append_duration(text, (double)frame->window_ns);
    append_left_out(text, &frame->model->left_out);
    if (status->skipped_events) {
        g_string_append(text, "\nSkipping to keep up: these are estimates, from ");
        append_formatted(text, "%.1f", floor((double)status->read_events / events * 1000) / 10);
        g_string_append(text, "% of the events");
    }
    if (status->has_writers && !status->processes && !status->read_events)
        g_string_append(text, "\nNo process is recording annotations. For samples, use lapse report --view functions");
    if (status->unread_files)
        g_string_append_printf(text, "\nSkipping %u process(es), whose files can't be opened", status->unread_files);
    fprintf(out, "%s\n", text->str);
}

static double sort_value(const struct live_row *row, const struct live_choices *choices)
{
    const double values[] = { row->time_share,     row->self_share, row->rate,       (double)row->median_ns,
                              (double)row->p99_ns, row->cpu_share,  row->wait_share, 0 };
    return choices->view == LIVE_OPEN ? (double)row->age_ns : values[choices->sort];
}

/* Siblings come together, in their order. Threads stay as they were found. */
static gint compare_rows(gconstpointer left, gconstpointer right, gpointer context)
{
    const struct row_order *order = context;
    const struct live_row *a = &order->rows[*(const uint32_t *)left], *b = &order->rows[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    int by_value = COMPARE(sort_value(b, order->choices), sort_value(a, order->choices));
    if (by_value || a->name == NO_ID || b->name == NO_ID)
        return by_value;
    const struct model *model = order->frame->model;
    const struct name *first = model_name(model, a->name), *second = model_name(model, b->name);
    int by_domain = strcmp(model_domain(model, first->domain), model_domain(model, second->domain));
    return by_domain ? by_domain : strcmp(first->text, second->text);
}

static bool passes(const struct row_order *order, const struct live_row *row, GString *scratch)
{
    const struct model *model = order->frame->model;
    if (row->is_hidden || row->name == NO_ID || !filter_passes_name(&order->choices->filter, model, row->name))
        return false;
    append_name(g_string_truncate(scratch, 0), model, row->name);
    return !order->choices->search || strstr(scratch->str, order->choices->search);
}

/* The rows that pass and their ancestors, each before its children. */
static GArray *arrange(const struct row_order *order, guint count)
{
    g_autofree bool *is_shown = g_new0(bool, count + 1);
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (uint32_t i = count; i-- > 0;) {
        if (is_shown[i] || passes(order, &order->rows[i], scratch)) {
            is_shown[MIN(order->rows[i].parent, count)] = true;
            g_array_append_val(shown, i);
        }
    }
    for (guint i = 0; i < shown->len / 2; i++) {
        uint32_t *indices = (uint32_t *)shown->data, other = indices[shown->len - 1 - i];
        indices[shown->len - 1 - i] = indices[i];
        indices[i] = other;
    }
    g_array_sort_with_data(shown, compare_rows, (void *)order);

    /* Links for a walk in preorder. Item `count` stands for the parent of the roots. */
    g_autofree uint32_t *first_child = memset(g_new(uint32_t, count + 1), 0xFF, (count + 1) * sizeof(uint32_t));
    g_autofree uint32_t *next_sibling = g_new(uint32_t, count + 1);
    for (guint i = shown->len; i-- > 0;) {
        uint32_t row = g_array_index(shown, uint32_t, i), parent = MIN(order->rows[row].parent, count);
        next_sibling[row] = first_child[parent];
        first_child[parent] = row;
    }
    GArray *placed = g_array_new(FALSE, FALSE, sizeof(struct placed_row));
    for (struct placed_row at = { first_child[count], 0 }; at.index != NO_ID;) {
        g_array_append_val(placed, at);
        if (first_child[at.index] != NO_ID) {
            at = (struct placed_row){ first_child[at.index], at.depth + 1 };
            continue;
        }
        while (next_sibling[at.index] == NO_ID && at.depth)
            at = (struct placed_row){ order->rows[at.index].parent, at.depth - 1 };
        at.index = next_sibling[at.index];
    }
    return placed;
}

static void table_row_name(struct table *table, const struct model *model, const struct live_row *row, uint32_t depth)
{
    static const char *const suffixes[] = {
        [FOLLOWED_SCOPE] = "", [FOLLOWED_RANGE] = "", [FOLLOWED_SPAN] = " (life)", [FOLLOWED_MARK] = " (mark)"
    };
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%*s", 2 * (int)MIN(depth, MOST_INDENTS), "");
    if (row->thread)
        g_string_append(text, row->thread);
    else
        append_name(text, model, row->name);
    table_text(table, g_string_append(text, suffixes[row->kind])->str);
}

static void table_share(struct table *table, double share, bool is_known)
{
    if (is_known)
        table_percent(table, 100 * share);
    else
        table_null(table);
}

static void table_length(struct table *table, int64_t length_ns)
{
    if (length_ns >= 0)
        table_nanoseconds(table, length_ns);
    else
        table_null(table);
}

/* Each chart has its own scale, from 0 to its highest value. */
static void table_history(struct table *table, const float *values)
{
    static const char *const bars[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    float most = 0;
    for (size_t i = 0; i < LIVE_HISTORY; i++)
        most = MAX(most, values[i]);
    g_autoptr(GString) chart = g_string_new(NULL);
    for (size_t i = 0; most > 0 && i < LIVE_HISTORY; i++)
        g_string_append(chart, bars[values[i] > 0 ? MAX(lroundf(values[i] / most * 8), 1) : 0]);
    table_text(table, chart->str);
}

static void table_figures(struct table *table, const struct live_row *row, enum live_sort sort)
{
    bool has_readings = row->cpu_share + row->wait_share > 0;
    table_real(table, row->rate >= 99.95 ? round(row->rate) : round(row->rate * 10) / 10);
    table_share(table, row->time_share, row->kind != FOLLOWED_MARK);
    table_share(table, row->self_share, row->kind == FOLLOWED_SCOPE || row->self_share > 0);
    table_length(table, row->median_ns);
    table_length(table, row->p99_ns);
    table_share(table, row->cpu_share, has_readings);
    table_share(table, row->wait_share, has_readings);
    table_integer_or_null(table, (int64_t)row->open, row->open);
    table_history(table, sort == LIVE_BY_RATE || row->kind == FOLLOWED_MARK ? row->rate_history : row->time_history);
}

static void table_open_call(struct table *table, const struct live_row *row)
{
    table_length(table, row->thread ? -1 : row->age_ns);
    table_text(table, row->may_have_ended ? "may have ended unseen" : row->kind == FOLLOWED_RANGE ? "range" : "");
}

size_t live_write_table(FILE *out, const struct live_frame *frame, const struct live_choices *choices)
{
    static const struct column figures[] = {
        { NULL, "Name", 0 }, { NULL, "Calls/s", 0 }, { NULL, "Time", 0 }, { NULL, "Self", 4 }, { NULL, "Median", 1 },
        { NULL, "P99", 0 },  { NULL, "CPU", 2 },     { NULL, "Wait", 2 }, { NULL, "Open", 5 }, { NULL, "History", 3 },
    };
    static const struct column open_calls[] = { { NULL, "Thread and call", 0 },
                                                { NULL, "Open for", 0 },
                                                { NULL, "Note", 1 } };
    const GArray *rows = frame->rows[choices->view];
    const struct row_order order = { frame, choices, (const struct live_row *)rows->data };
    g_autoptr(GArray) placed = arrange(&order, rows->len);
    bool is_of_open = choices->view == LIVE_OPEN;
    if (!placed->len) {
        bool has_rows = false;
        for (guint i = 0; i < rows->len; i++)
            has_rows |= !order.rows[i].is_hidden;
        fputs(has_rows     ? "No name matches the filter.\n"
              : is_of_open ? "Nothing is open.\n"
                           : "No calls in this time.\n",
              out);
        return 0;
    }
    struct table *table = is_of_open ? table_begin(out, &choices->style, open_calls, G_N_ELEMENTS(open_calls))
                                     : table_begin(out, &choices->style, figures, G_N_ELEMENTS(figures));
    size_t first = MIN(choices->first_row, placed->len - MIN(choices->most_rows, placed->len));
    for (size_t i = first; i < MIN(first + choices->most_rows, placed->len); i++) {
        struct placed_row place = g_array_index(placed, struct placed_row, i);
        table_row_name(table, frame->model, &order.rows[place.index], place.depth);
        if (is_of_open)
            table_open_call(table, &order.rows[place.index]);
        else
            table_figures(table, &order.rows[place.index], choices->sort);
    }
    table_end(table);
    return placed->len + (is_of_open ? frame->unlisted : 0);
}
