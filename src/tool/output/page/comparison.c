/* Writes `Comparison` of viewer/src/comparison/data.ts. */
#include "tool/output/page/comparison.h"

#include "tool/analyze/comparison/durations.h"
#include "tool/analyze/comparison/functions.h"
#include "tool/output/page/flames.h"
#include "tool/output/page/list.h"
#include "tool/output/page/tables.h"

#include <string.h>

enum { MAX_TITLE_BYTES = 1024, MAX_CONCLUSION_BYTES = 64 << 10 };

static void write_pair(json_writer *json, const char *key, const double values[SIDES])
{
    json_open(json, key, '[');
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        json_real(json, NULL, values[side]);
    json_close(json, ']');
}

/* Both sides get the same bins. */
static void write_durations(json_writer *json, const struct comparison *comparison, const struct change *change)
{
    struct distribution sides[SIDES] = { 0 };
    comparison_add_durations(comparison, change, sides);
    int64_t min_ns = INT64_MAX, max_ns = 0;
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        min_ns = MIN(min_ns, sides[side].count ? sides[side].min_ns : INT64_MAX);
        max_ns = MAX(max_ns, sides[side].max_ns);
    }
    json_open(json, "durations", '[');
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        json_open(json, NULL, '[');
        write_duration_bins(json, &sides[side], min_ns, max_ns);
        WRITE_NUMBERS(json, distribution_percentile_ns(&sides[side], 0.5),
                      distribution_percentile_ns(&sides[side], 0.99), sides[side].max_ns);
        json_close(json, ']');
        distribution_clear(&sides[side]);
    }
    json_close(json, ']');
}

/* Opens the row's object. */
static void write_verdict(json_writer *json, uint32_t name, const struct change_words *words, const double value[SIDES])
{
    json_open(json, NULL, '{');
    json_integer(json, "name", name);
    json_string(json, "kind", words->kind);
    json_string(json, "verdict", words->verdict);
    json_string(json, "cause", words->cause);
    json_string(json, "figure", words->figure);
    json_boolean(json, "is_time", words->is_time);
    write_pair(json, "value", value);
}

static void write_change(json_writer *json, const struct comparison *comparison, const struct change *change,
                         struct dictionary *dictionary)
{
    struct change_words words = change_words(change);
    write_verdict(json, change->kind == ROW_WHOLE_RUN ? 0 : dictionary_name(dictionary, change->name), &words,
                  change->value);
    json_boolean(json, "fails", change->fails);
    if (change->kind < ROW_COUNTER) {
        write_pair(json, "count", change->count);
        write_pair(json, "total", change->total_ns);
        json_real(json, "noise", change->noise_ns);
        write_durations(json, comparison, change);
    }
    json_open(json, "path", '[');
    for (uint32_t i = 0; i < change->path_length; i++)
        json_integer(json, NULL, dictionary_name(dictionary, change->path[i]));
    json_close(json, ']');
    json_close(json, '}');
}

static void write_function(json_writer *json, struct model *model, const struct function_change *change,
                           struct dictionary *dictionary)
{
    struct change_words words = { "function", verdict_name(change->verdict), "", "sampled self CPU", true };
    uint32_t name = model_add_name(model, 0, change->name, strlen(change->name));
    write_verdict(json, dictionary_name(dictionary, name), &words, change->self_ns);
    write_pair(json, "total", change->total_ns);
    json_real(json, "noise", change->noise_ns);
    json_close(json, '}');
}

static void write_rows(json_writer *json, const struct comparison *comparison, const GArray *changes,
                       const struct diff_options *options, struct dictionary *dictionary, size_t allowance_bytes)
{
    uint64_t most = options->top ? options->top : UINT64_MAX;
    guint functions = options->functions ? options->functions->len : 0;
    struct bounded_list list = list_open(json, "changes", allowance_bytes);
    for (guint i = 0; i < MIN(changes->len, most) && list.limit_bytes; i++) {
        write_change(list_open_item(&list), comparison, &g_array_index(changes, struct change, i), dictionary);
        list_close_item(&list);
    }
    for (guint i = 0; i < MIN(functions, most) && list.limit_bytes; i++) {
        write_function(list_open_item(&list), comparison->model,
                       &g_array_index(options->functions, struct function_change, i), dictionary);
        list_close_item(&list);
    }
    json_close(json, ']');
    json_integer(json, "changes_left_out", changes->len + functions - list.count);
}

bool page_write_comparison(const struct page *page, const struct comparison *comparison,
                           const struct diff_options *options, const struct paired_tree *tree, FILE *out)
{
    size_t data_bytes = page_data_bytes(page);
    struct dictionary *dictionary = dictionary_new(comparison->model, data_bytes / 4);
    g_autoptr(GString) conclusion = g_string_new(NULL);
    struct judgement judgement = diff_judge(comparison, options, conclusion);
    bool fails = judgement.fails;

    g_autoptr(json_writer) json = json_new(JSON_IN_HTML);
    json_open(json, NULL, '{');
    write_bounded_string(json, "title", page->command, MAX_TITLE_BYTES);
    write_problems(json, comparison->model);
    json_open(json, "comparison", '{');
    write_bounded_string(json, "conclusion", conclusion->str, MAX_CONCLUSION_BYTES);
    json_boolean(json, "fails", fails);
    write_pair(json, "runs", (const double[]){ comparison->runs[SIDE_OLD], comparison->runs[SIDE_NEW] });
    write_rows(json, comparison, judgement.changes, options, dictionary, data_bytes / 8 * 3);
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        g_autoptr(GArray) bars = paired_tree_bars(tree, side);
        write_flame(json, side == SIDE_OLD ? "old" : "new", bars, true, dictionary, data_bytes / 8);
    }
    json_close(json, '}');
    dictionary_append(dictionary, json);
    json_close(json, '}');
    page_write_html(page, json->text, NULL, out);
    judgement_clear(&judgement);
    dictionary_free(dictionary);
    return fails;
}
