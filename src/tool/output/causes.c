/* All the wording of causes. */
#include "tool/output/causes.h"

#include "tool/output/cpp_name.h"
#include "tool/output/paths.h"
#include "tool/output/text.h"

#include <math.h>

/* A longer path is shown by its first and last names. */
enum { FIRST_NAMES = 2, LAST_NAMES = 6, WIDEST_NAME = 60 };

#define SOLE_LOCK_SHARE 0.9
#define NOTABLE_CROWDING 0.1

/* A sentence is the time, `before`, the path and `after`. Those with no `after` have figures there. */
static const struct {
    const char *key;
    const char *title;
    const char *before;
    const char *after;
} words[] = {
    [CAUSE_ON_CPU] = { "slower_calls", "slower calls", "in", ", which ran longer on the CPU" },
    [CAUSE_BLOCKED] = { "blocked", "blocked", "blocked in", NULL },
    [CAUSE_PREEMPTED] = { "preempted", "no core", "waiting for a core in", "" },
    [CAUSE_RECORDER] = { "recorder", "recorder", "held up by the recorder in", "" },
    [CAUSE_LOCK] = { "lock", "lock", "waiting for", NULL },
    [CAUSE_OFF_CPU] = { "unknown", "off the CPU", "in", ", off the CPU: the file doesn't say why" },
    [CAUSE_UNDIVIDED] = { "unknown", "on the CPU", "in", ", on the CPU: in which calls is unknown" },
    [CAUSE_UNMEASURED] = { "unknown", "unknown", "in", ", for an unknown cause: it has no CPU readings" },
    [CAUSE_UNSEEN] = { "unknown", "unseen", "in", ", for an unknown cause: the trace doesn't show all of it" },
    [CAUSE_IDLE] = { "unknown", "idle", "between the turns of", ", with no thread working on it" },
    [CAUSE_MORE_CALLS] = { "more_calls", "more calls", "in", NULL },
    [CAUSE_PAGE_FAULTS] = { "page_faults", "page faults", "in", NULL },
    [CAUSE_SOME_FAULTS] = { "unknown", "on the CPU", "in", NULL },
    [CAUSE_TOO_SHORT] = { "unknown", "unknown", "in", ", for an unknown cause: too short for the CPU readings" },
    [CAUSE_NONE] = { "unknown", "", NULL, NULL },
};

const char *cause_key(enum cause_kind kind)
{
    return words[kind].key;
}

const char *cause_title(enum cause_kind kind)
{
    return words[kind].title;
}

void append_count(GString *out, double count)
{
    size_t start = out->len;
    bool is_whole = count >= 9.95 || fabs(count - round(count)) < 0.05;
    append_formatted(out, is_whole ? "%.0f" : "%.1f", count);
    for (size_t end = out->len; is_whole && end > start + 3;)
        g_string_insert_c(out, (gssize)(end -= 3), ',');
}

void append_short_path(GString *out, const struct model *model, const GArray *path)
{
    for (guint i = 0; i < path->len; i++) {
        if (i == FIRST_NAMES && path->len > FIRST_NAMES + LAST_NAMES + 1) {
            g_string_append_printf(out, " > (%u more)", path->len - FIRST_NAMES - LAST_NAMES);
            i = path->len - LAST_NAMES;
        }
        g_autoptr(GString) name = g_string_new(NULL);
        append_name(name, model, g_array_index(path, uint32_t, i));
        if (g_utf8_validate(name->str, -1, NULL))
            cpp_name_shorten(name, WIDEST_NAME);
        g_string_append(g_string_append(out, i ? " > " : ""), name->str);
    }
}

void append_holder(GString *out, const struct model *model, uint32_t thread, const GArray *path)
{
    const struct thread *entry = model_thread(model, thread);
    g_string_append(out, "thread ");
    if (*thread_title(entry))
        g_string_append(out, thread_title(entry));
    else
        append_integer(out, entry->tid);
    if (model->processes->len > 1)
        append_process(g_string_append(out, " of "), model, entry->process);
    if (path->len)
        append_short_path(g_string_append(out, " in "), model, path);
}

static void append_faults(GString *out, const struct cause *cause)
{
    append_count(g_string_append(out, " with "), cause->page_faults / (double)cause->slow_calls);
    g_string_append(out, " page faults");
}

static void append_calls(GString *out, const struct cause *cause)
{
    double calls = cause->calls / (double)cause->slow_calls, typical = cause->typical_calls / (double)cause->slow_calls;
    if (calls <= typical) {
        g_string_append(out, ", which made more calls than usual");
    } else if (calls == 1 && !typical) {
        g_string_append(out, ", which a typical call doesn't enter");
    } else {
        append_count(g_string_append(out, ", from more calls: "), calls);
        append_count(g_string_append(out, " instead of "), typical);
    }
}

static void append_lock(GString *out, const struct model *model, const struct cause *cause)
{
    if (cause->lock == NO_ID) {
        g_string_append(out, "locks in ");
        return;
    }
    g_string_append(out, cause->lock_ns >= SOLE_LOCK_SHARE * cause->excess_ns ? "lock \"" : "locks, above all \"");
    append_name(out, model, cause->lock);
    g_string_append(out, cause->lock_ns >= SOLE_LOCK_SHARE * cause->excess_ns ? "\"" : "\",");
    g_string_append(out, cause->is_wait ? "" : " in ");
}

void append_cause(GString *out, const struct model *model, const struct cause *cause)
{
    if (cause->kind == CAUSE_NONE)
        return;
    append_duration(out, cause->excess_ns / (double)cause->slow_calls);
    g_string_append_printf(out, " %s ", words[cause->kind].before);
    if (cause->kind == CAUSE_LOCK)
        append_lock(out, model, cause);
    if (!cause->is_wait || cause->kind != CAUSE_LOCK)
        append_short_path(out, model, cause->path);
    switch (cause->kind) {
    case CAUSE_LOCK:
        if (cause->holder_path)
            append_holder(g_string_append(out, ", held by "), model, cause->holder, cause->holder_path);
        g_string_append(out, cause->has_other_holders ? ", among others" : "");
        break;
    case CAUSE_BLOCKED: /* With many faults, it may have been reading pages from a disk. */
        if (cause->page_faults >= MAX(10 * (double)cause->slow_calls, cause->excess_ns / 1e6))
            append_faults(g_string_append_c(out, ','), cause);
        break;
    case CAUSE_MORE_CALLS:
        append_calls(out, cause);
        break;
    case CAUSE_PAGE_FAULTS:
    case CAUSE_SOME_FAULTS:
        append_faults(g_string_append(out, ", on the CPU"), cause);
        g_string_append(out, cause->kind == CAUSE_SOME_FAULTS ? ", which may or may not be most of it" : "");
        break;
    default:
        g_string_append(out, words[cause->kind].after);
    }
    if (cause->crowded_ns >= NOTABLE_CROWDING * cause->excess_ns && cause->crowded_ns > 0) {
        append_duration(g_string_append(out, " ("), cause->crowded_ns / (double)cause->slow_calls);
        g_string_append(out, " of it the usual wait for a core)");
    }
}

static void describe_names(const struct model *model, const GArray *path, GString *text, json_writer *json)
{
    describe_path(model, (const uint32_t *)(const void *)path->data, path->len, text, json);
}

static void json_path(json_writer *json, const struct model *model, const GArray *path)
{
    g_autoptr(GString) unused = g_string_new(NULL);
    json_next(json, "path");
    json->needs_comma = false;
    describe_names(model, path, unused, json);
}

void json_holder(json_writer *json, const struct model *model, uint32_t thread, const GArray *path)
{
    const struct thread *entry = model_thread(model, thread);
    json_integer(json, "pid", model_process(model, entry->process)->pid);
    json_integer(json, "tid", entry->tid);
    json_string(json, "thread", thread_title(entry));
    json_path(json, model, path);
}

static void json_cause_holder(json_writer *json, const char *key, const struct model *model, const struct cause *cause)
{
    json_open(json, key, '{');
    json_holder(json, model, cause->holder, cause->holder_path);
    json_boolean(json, "among_others", cause->has_other_holders);
    json_close(json, '}');
}

static void json_cause(json_writer *json, const struct model *model, const struct cause *cause)
{
    json_open(json, NULL, '{');
    json_string(json, "cause", cause_key(cause->kind));
    json_path(json, model, cause->path);
    json_integer(json, "excess_ns", cause_excess_ns(cause));
    json_integer(json, "slow_calls", (int64_t)cause->slow_calls);
    json_real(json, "calls", cause->calls / (double)cause->slow_calls);
    json_real(json, "typical_calls", cause->typical_calls / (double)cause->slow_calls);
    json_real(json, "page_faults", round(cause->page_faults / (double)cause->slow_calls));
    json_string(json, "lock", cause->lock == NO_ID ? NULL : model_name(model, cause->lock)->text);
    if (cause->holder_path)
        json_cause_holder(json, "holder", model, cause);
    else
        json_string(json, "holder", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    append_cause(text, model, cause);
    json_string(json, "text", text->str);
    json_close(json, '}');
}

void json_causes(json_writer *json, const char *key, const struct model *model, const GArray *causes)
{
    json_open(json, key, '[');
    for (guint i = 0; causes && i < causes->len; i++)
        if (g_array_index(causes, struct cause, i).kind != CAUSE_NONE)
            json_cause(json, model, &g_array_index(causes, struct cause, i));
    json_close(json, ']');
}

void table_cause_path(struct table *table, const struct model *model, const struct cause *cause)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    describe_names(model, cause->path, text, json);
    table_json(table, json, text->str);
}

void table_holder(struct table *table, const struct model *model, const struct cause *cause)
{
    if (!cause->holder_path) {
        table_null(table);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    append_holder(text, model, cause->holder, cause->holder_path);
    json_cause_holder(json, NULL, model, cause);
    table_json(table, json, text->str);
}
