/* Lays a table out for people: units, alignment, colour, and which columns to drop on a narrow terminal. */
#include "tool/output/layout.h"

#include "tool/output/cpp_name.h"
#include "tool/output/lookalikes.h"
#include "tool/output/text.h"

#include <math.h>
#include <string.h>

enum {
    GAP = 2,
    COMFORTABLE_TEXT = 32, /* columns are dropped before a text is shortened to less */
    NARROWEST_TEXT = 8,
    WIDEST_PADDING = 100, /* with no limit on the width, a longer text overflows its column, and widens no other row */
};

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

struct column_layout {
    size_t width;
    bool is_shown;
    bool is_text;
    bool has_content;
    GHashTable *differences; /* while rows are written: from lookalikes_tell_apart() */
};

struct layout {
    struct table_style style;
    const struct column *columns;
    size_t count;
    struct column_layout *places;
    bool has_started;
    GString *cell;
    GString *line;
};

struct layout *layout_new(const struct table_style *style, const struct column *columns, size_t count)
{
    struct layout *layout = g_new(struct layout, 1);
    *layout = (struct layout){
        *style, columns, count, g_new0(struct column_layout, count), false, g_string_new(NULL), g_string_new(NULL),
    };
    return layout;
}

void layout_free(struct layout *layout)
{
    g_string_free(layout->cell, TRUE);
    g_string_free(layout->line, TRUE);
    g_free(layout->places);
    g_free(layout);
}

static double duration_of(const struct cell *cell)
{
    return cell->kind == CELL_DURATION ? cell->real : (double)cell->integer;
}

static void render_text(const struct layout *layout, GString *out, const char *text)
{
    bool is_markdown = layout->style.format == TABLE_MARKDOWN;
    append_for_terminal(out, text);
    if (!layout->style.keeps_full_names)
        cpp_name_shorten(out, layout->style.width && !is_markdown ? SIZE_MAX : WIDEST_CPP_NAME);
    if (is_markdown) {
        g_autofree char *visible = g_strdup(out->str);
        append_markdown(g_string_truncate(out, 0), visible);
    }
}

/* The result lasts until the next call. */
static const char *render(struct layout *layout, const struct cell *cell)
{
    GString *out = g_string_truncate(layout->cell, 0);
    bool is_markdown = layout->style.format == TABLE_MARKDOWN;
    switch (cell->kind) {
    case CELL_TEXT:
        render_text(layout, out, cell->text);
        break;
    case CELL_BOOLEAN:
        g_string_append(out, cell->integer ? "yes" : "");
        break;
    case CELL_INTEGER:
        append_integer(out, cell->integer);
        break;
    case CELL_REAL:
        append_real(out, cell->real);
        break;
    case CELL_NANOSECONDS:
    case CELL_DURATION:
        append_duration(out, duration_of(cell));
        /* So that the digits line up with those of two-letter units. */
        if (!is_markdown && out->str[out->len - 2] == ' ')
            g_string_append_c(out, ' ');
        break;
    case CELL_MOMENT:
        append_formatted(out, "%.6f", (double)cell->integer / 1e9);
        g_string_append(out, " s");
        break;
    case CELL_PERCENT:
        append_formatted(out, "%.1f", cell->real);
        g_string_append_c(out, '%');
        break;
    default:
        break;
    }
    return out->str;
}

/* A duration is coloured by its unit, so that the long ones stand out. */
static const char *color_of(const struct cell *cell)
{
    if (cell->kind != CELL_NANOSECONDS && cell->kind != CELL_DURATION)
        return NULL;
    double duration_ns = fabs(duration_of(cell));
    return duration_ns < 999.5 ? FAINT : duration_ns < 999.5e3 ? NULL : duration_ns < 999.5e6 ? CYAN : YELLOW;
}

static struct cell title_of(const struct layout *layout, size_t column)
{
    return (struct cell){ .kind = CELL_TEXT, .text = (char *)layout->columns[column].title };
}

static void measure(struct layout *layout, size_t column, struct cell *const *rows, size_t row_count)
{
    struct column_layout *place = &layout->places[column];
    struct cell title = title_of(layout, column);
    size_t width = display_width(render(layout, &title));
    for (size_t row = 0; row < row_count; row++) {
        const struct cell *cell = &rows[row][column];
        size_t cell_width = display_width(render(layout, cell));
        width = MAX(width, cell_width);
        place->is_text |= cell->kind == CELL_TEXT && cell_width;
        place->has_content |= cell_width && (cell->kind != CELL_INTEGER || cell->integer);
    }
    width = layout->style.width ? width : MIN(width, WIDEST_PADDING);
    place->width = MAX(place->width, width);
}

static size_t line_width(const struct layout *layout, size_t widest_text)
{
    size_t width = 0;
    for (const struct column_layout *place = layout->places; place < layout->places + layout->count; place++)
        if (place->is_shown)
            width += (width ? GAP : 0) + (place->is_text ? MIN(place->width, widest_text) : place->width);
    return width;
}

static bool drop_a_column(struct layout *layout)
{
    struct column_layout *victim = NULL;
    unsigned highest = 1;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->places[i].is_shown && layout->columns[i].expendable >= highest) {
            highest = layout->columns[i].expendable;
            victim = &layout->places[i];
        }
    }
    if (victim)
        victim->is_shown = false;
    return victim;
}

static void fit(struct layout *layout, size_t limit)
{
    while (!layout->has_started && line_width(layout, COMFORTABLE_TEXT) > limit && drop_a_column(layout))
        continue;
    size_t widest_text = limit;
    while (widest_text > NARROWEST_TEXT && line_width(layout, widest_text) > limit)
        widest_text--;
    for (struct column_layout *place = layout->places; place < layout->places + layout->count; place++)
        if (place->is_text)
            place->width = MIN(place->width, widest_text);
}

static void pad(GString *line, size_t count)
{
    size_t start = line->len;
    memset(g_string_set_size(line, start + count)->str + start, ' ', count);
}

static void shorten(const struct layout *layout, GString *text, size_t width)
{
    if (!layout->style.keeps_full_names)
        cpp_name_shorten(text, width);
    g_autofree char *whole = g_strdup(text->str);
    append_shortened(g_string_truncate(text, 0), whole, width);
}

/* As render(), but fitted to its column on a terminal. */
static const char *render_fitted(struct layout *layout, const struct column_layout *place, const struct cell *cell)
{
    render(layout, cell);
    if (layout->style.width && layout->style.format == TABLE_TEXT && display_width(layout->cell->str) > place->width)
        shorten(layout, layout->cell, place->width);
    return layout->cell->str;
}

/* Only a text that was shortened can look like another. */
static GHashTable *find_differences(struct layout *layout, size_t column, struct cell *const *rows, size_t row_count)
{
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t row = 0; row < row_count; row++) {
        const struct cell *cell = &rows[row][column];
        if (cell->kind == CELL_TEXT && strstr(render_fitted(layout, &layout->places[column], cell), "…"))
            g_hash_table_replace(shown, cell->text, g_strdup(layout->cell->str));
    }
    return lookalikes_tell_apart(shown);
}

/* As render_fitted(), and followed by the words in which it differs from any row that looks the same. */
static const char *render_distinct(struct layout *layout, const struct column_layout *place, const struct cell *cell)
{
    const char *words =
        cell->kind == CELL_TEXT && place->differences ? g_hash_table_lookup(place->differences, cell->text) : NULL;
    if (!words)
        return render_fitted(layout, place, cell);
    g_autoptr(GString) note = g_string_new(NULL);
    render_text(layout, note, words + 1);
    render(layout, cell);
    if (layout->style.format == TABLE_TEXT) {
        shorten(layout, note, MAX(place->width / 2, 1));
        shorten(layout, layout->cell, MAX(place->width, display_width(note->str) + 4) - display_width(note->str) - 3);
    }
    g_string_append_printf(layout->cell, " ‹%s›", note->str);
    return layout->cell->str;
}

static void append_placed(struct layout *layout, const struct column_layout *place, const char *text, const char *color)
{
    size_t width = display_width(text);
    size_t padding = place->width - MIN(width, place->width);
    pad(layout->line, place->is_text ? 0 : padding);
    if (color && layout->style.color)
        g_string_append_printf(layout->line, "%s%s" PLAIN, color, text);
    else
        g_string_append(layout->line, text);
    pad(layout->line, GAP + (place->is_text ? padding : 0));
}

/* With no row, it writes the titles. */
static void write_row(struct layout *layout, FILE *out, const struct cell *row)
{
    bool is_markdown = layout->style.format == TABLE_MARKDOWN;
    GString *line = g_string_assign(layout->line, is_markdown ? "|" : "");
    for (size_t i = 0; i < layout->count; i++) {
        if (!layout->places[i].is_shown)
            continue;
        struct cell cell = row ? row[i] : title_of(layout, i);
        const char *text = render_distinct(layout, &layout->places[i], &cell);
        if (is_markdown)
            g_string_append_printf(line, " %s |", text);
        else
            append_placed(layout, &layout->places[i], text, row ? color_of(&cell) : BOLD);
    }
    fputs(g_strchomp(line->str), out);
    fputc('\n', out);
}

static void write_header(struct layout *layout, FILE *out)
{
    write_row(layout, out, NULL);
    if (layout->style.format != TABLE_MARKDOWN)
        return;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->places[i].is_shown)
            fputs(layout->places[i].is_text ? "|:--" : "|--:", out);
    fputs("|\n", out);
}

void layout_write(struct layout *layout, FILE *out, struct cell *const *rows, size_t row_count)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (!layout->columns[i].title)
            continue;
        measure(layout, i, rows, row_count);
        if (!layout->has_started)
            layout->places[i].is_shown = layout->places[i].has_content || !layout->columns[i].expendable;
    }
    if (layout->style.width && layout->style.format == TABLE_TEXT)
        fit(layout, layout->style.width);
    if (!layout->has_started)
        write_header(layout, out);
    layout->has_started = true;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->places[i].is_shown && layout->places[i].is_text)
            layout->places[i].differences = find_differences(layout, i, rows, row_count);
    for (size_t row = 0; row < row_count; row++)
        write_row(layout, out, rows[row]);
    for (size_t i = 0; i < layout->count; i++)
        g_clear_pointer(&layout->places[i].differences, g_hash_table_unref);
}
