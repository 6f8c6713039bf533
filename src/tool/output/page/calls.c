/* Writes `SlowCall` and `Unended` of viewer/src/data.ts. */
#include "tool/output/page/calls.h"

#include "tool/output/causes.h"
#include "tool/output/cpp_name.h"
#include "tool/output/page/list.h"
#include "tool/output/page/tables.h"

#include <math.h>

enum { MOST_CAUSES = 3, MOST_CHILDREN = 8, MAX_CAUSE_BYTES = 1024 };

/* The class and function of a C++ name, as briefName() in viewer/src/name.ts has them; or NULL for any other text. */
static char *brief_name(const char *text)
{
    size_t bytes;
    size_t function = g_utf8_validate(text, -1, NULL) ? cpp_name_find_function(text, &bytes) : 0;
    if (function < 3)
        return NULL;
    size_t end = function - 2, start;
    for (int depth = 0; end && (depth || text[end - 1] == '>'); end--)
        depth += (text[end - 1] == '>') - (text[end - 1] == '<');
    for (start = end; start && (g_ascii_isalnum(text[start - 1]) || text[start - 1] == '_');)
        start--;
    return g_strdup_printf("%.*s%s%.*s", (int)(end - start), text + start, end > start ? "::" : "", (int)bytes,
                           text + function);
}

/* A sentence has to fit on the first screen, and the whole names are a click away. `path` may be NULL. */
static void abbreviate_names(GString *sentence, const struct model *model, const GArray *path)
{
    g_autoptr(GArray) alone = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1);
    for (guint i = 0; path && i < path->len; i++) {
        uint32_t name = g_array_index(alone, uint32_t, 0) = g_array_index(path, uint32_t, i);
        g_autofree char *brief = brief_name(model_name(model, name)->text);
        if (!brief)
            continue;
        g_autoptr(GString) written = g_string_new(NULL);
        append_short_path(written, model, alone);
        g_string_replace(sentence, written->str, brief, 0);
    }
}

static void write_causes(json_writer *json, const struct model *model, const GArray *causes)
{
    json_open(json, NULL, '[');
    for (guint i = 0; i < MIN(causes->len, MOST_CAUSES); i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        g_autoptr(GString) text = g_string_new(NULL);
        append_cause(text, model, cause);
        abbreviate_names(text, model, cause->path);
        abbreviate_names(text, model, cause->holder_path);
        if (text->len)
            write_bounded_string(json, NULL, text->str, MAX_CAUSE_BYTES);
    }
    json_close(json, ']');
}

static void write_children(json_writer *json, const GArray *children, struct dictionary *dictionary)
{
    struct bounded_list list = list_open(json, NULL, SIZE_MAX);
    for (guint i = 0; i < MIN(children->len, MOST_CHILDREN); i++) {
        const struct slow_child *child = &g_array_index(children, struct slow_child, i);
        WRITE_NUMBERS(list_open_item(&list), dictionary_name(dictionary, child->name), (int64_t)child->count,
                      child->total_ns, (int64_t)fmin(round(child->typical_ns), 0x1p62));
        json_real(json, NULL, round(child->typical_count * 10) / 10);
        list_close_item(&list);
    }
    json_close(json, ']');
}

void write_slow_calls(json_writer *json, const struct model *model, const struct overview *overview,
                      struct dictionary *dictionary, size_t allowance_bytes)
{
    struct bounded_list list = list_open(json, "slow_calls", allowance_bytes);
    for (guint i = 0; i < overview->explained->len && list.limit_bytes; i++) {
        const struct slow_call *call = overview->explained->pdata[i];
        const struct instance *instance = &call->instance;
        if (!call->causes)
            continue;
        WRITE_NUMBERS(list_open_item(&list), dictionary_name(dictionary, instance->name), instance->thread,
                      instance->start_ns, instance->end_ns - instance->start_ns, call->typical_ns);
        write_causes(json, model, call->causes);
        write_children(json, call->children, dictionary);
        write_usage(json, &call->usage);
        list_close_item(&list);
    }
    json_close(json, ']');
}

void write_unended(json_writer *json, const struct overview *overview, struct dictionary *dictionary,
                   size_t allowance_bytes)
{
    struct bounded_list list = list_open(json, "unended", allowance_bytes);
    for (bool fits = true; fits && list.count < overview->unended->len; fits = list_close_item(&list)) {
        const struct unended *open = &g_array_index(overview->unended, struct unended, list.count);
        WRITE_NUMBERS(list_open_item(&list), dictionary_name(dictionary, open->name), open->thread, open->start_ns,
                      open->end_ns - open->start_ns, open->kind, open->depth);
    }
    json_close(json, ']');
    json_integer(json, "unended_left_out", overview->unended->len - list.count);
}
