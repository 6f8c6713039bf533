/* The sources: LLVM's TimeProfiler.cpp, Kineto's output_json.cpp, TensorFlow's timeline.py and xplane_schema.cc, and
 * Bazel's JsonTraceFileWriter.java. */
#include "tool/read/import/producers.h"

#include <string.h>

#define DEVICE_DOMAIN "GPU"

static bool is(const struct interned *string, const char *text)
{
    return string && string->bytes == strlen(text) && memcmp(string->text, text, strlen(text)) == 0;
}

static bool has_argument(const struct import *import, const char *key)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    for (uint32_t i = pending_unpack(&import->pending, fields); i-- > 0;)
        if (strcmp(fields[i].key, key) == 0)
            return true;
    return false;
}

/* clang ends with the sum for each name, as a scope on a thread of its own. Kineto adds a scope for the time that it
 * was recording. */
static bool is_summary(const struct import *import, const struct parsed_event *parsed)
{
    bool is_clangs = parsed->time_ns == 0 && g_str_has_prefix(parsed->name->text, "Total ") &&
                     has_argument(import, "count") && has_argument(import, "avg ms");
    return is_clangs || (is(parsed->category, "Trace") && is(parsed->pid, "Spans"));
}

/* Bazel shows the actions of its critical path a second time. Kineto shows on the GPU the time for which a thread
 * waited for it. Neither is more work, but both say something that no other event does. */
static bool is_commentary(const struct parsed_event *parsed)
{
    return is(parsed->category, "critical path component") || is(parsed->category, "cuda_sync");
}

static void make_mark(struct import *import, struct parsed_event *parsed)
{
    parsed->phase = 'i';
    if (parsed->has_duration)
        pending_add(&import->pending, strings_intern_text(&import->strings, "duration_ns"),
                    &(struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = parsed->duration_ns });
}

/* The time that clang spends in an included file. Its lexer runs ahead of its parser, so these nest with each other,
 * but cross other scopes. They were "X" events before clang 19, and are async events since. */
static bool is_include(const struct import *import, const struct parsed_event *parsed)
{
    return is(parsed->name, "Source") && (parsed->phase == 'X' || is(parsed->category, "Source")) &&
           has_argument(import, "detail");
}

bool producers_adjust_event(struct import *import, struct parsed_event *parsed)
{
    if (import->is_own || !parsed->name)
        return true;
    /* Only Chrome's tracing gives its metadata this category. */
    import->is_excerpt |= parsed->phase == 'M' && is(parsed->category, "__metadata");
    if (parsed->phase == 'X' && is_summary(import, parsed))
        return false;
    if (parsed->phase == 'X' && is_commentary(parsed))
        make_mark(import, parsed);
    if ((parsed->phase == 'X' || parsed->phase == 'b') && is_include(import, parsed))
        parsed->flags |= RECORD_CROSSES;
    /* Kineto's copy of a record_function(), around the kernels that were launched in it. */
    if (is(parsed->category, "gpu_user_annotation"))
        parsed->domain = strings_intern_text(&import->strings, DEVICE_DOMAIN);
    /* Kineto ends a flow at every call of the GPU's runtime that launched nothing. */
    if (parsed->phase == 'f' && is(parsed->category, "ac2g"))
        parsed->flags |= RECORD_OPTIONAL;
    /* TensorFlow ends its flows with a step. */
    if (parsed->phase == 't' && is(parsed->category, "DataFlow")) {
        parsed->phase = 'f';
        parsed->binds_to_enclosing = true;
    }
    return true;
}

enum device_row {
    ROW_OF_HOST,
    ROW_OF_WORK,    /* what a device ran */
    ROW_OF_XLA_OPS, /* the work of a device that has no streams, and otherwise derived from those */
    ROW_DERIVED,    /* other rows' work, gathered or grouped */
};

/* TensorFlow 1 has a process for each row, such as "/gpu:0/stream:12 Compute". TensorFlow 2 and JAX have one for each
 * device, such as "/device:GPU:0", with a thread for each row. Sets how much of the process's name is the device's. */
static enum device_row device_row_of(const struct imported_task *thread, size_t *device_bytes)
{
    static const char *const derived[] = { "Steps",         "TensorFlow Name Scope", "Framework Name Scope",
                                           "Framework Ops", "TensorFlow Ops",        "XLA Modules",
                                           "Source code",   "Launch Stats",          NULL };
    const char *process = thread->process && thread->process->name ? thread->process->name : "";
    const char *name = thread->name ? thread->name : "";
    const char *stream = strstr(process, "/stream:");
    const char *row = stream ? stream : strstr(process, "/memcpy");
    *device_bytes = row ? (size_t)(row - process) : strlen(process);
    if (row && g_str_has_suffix(row, " Compute"))
        return stream && !g_str_has_prefix(stream, "/stream:all") ? ROW_OF_WORK : ROW_DERIVED;
    if (!strstr(process, "/device:"))
        return ROW_OF_HOST;
    return g_str_has_prefix(name, "Stream #") ? ROW_OF_WORK
           : g_str_equal(name, "XLA Ops")     ? ROW_OF_XLA_OPS
           : g_strv_contains(derived, name)   ? ROW_DERIVED
                                              : ROW_OF_HOST;
}

/* Kineto gives a GPU's process the program's name, and tells them apart by a label. */
static void name_device(struct import *import, struct imported_task *process)
{
    if (!process->labels || !g_str_has_prefix(process->labels, "GPU "))
        return;
    g_autofree char *name =
        process->name ? g_strdup_printf("%s (%s)", process->name, process->labels) : g_strdup(process->labels);
    process->name = model_text(import->model, name, strlen(name));
}

/* A derived row is left out only if the file has the work that it was derived from. */
void producers_judge_threads(struct import *import)
{
    g_autoptr(GHashTable) best_rows = g_hash_table_new(NULL, NULL); /* by device */
    for (int pass = 0; pass < 2 && !import->is_own; pass++) {
        for (guint i = 0; i < import->tasks->len; i++) {
            struct imported_task *task = import->tasks->pdata[i];
            size_t device_bytes;
            enum device_row row = device_row_of(task, &device_bytes);
            if (pass == 1)
                name_device(import, task);
            if (row == ROW_OF_HOST || !task->has_events)
                continue;
            void *device = (void *)model_text(import->model, task->process->name, device_bytes);
            enum device_row best = GPOINTER_TO_UINT(g_hash_table_lookup(best_rows, device));
            if (best == ROW_OF_HOST || row < best)
                g_hash_table_insert(best_rows, device, GUINT_TO_POINTER(row));
            task->is_restatement = row > best;
            task->is_on_device = row != ROW_OF_XLA_OPS;
        }
    }
}

uint32_t producers_device_label(struct import *import, uint32_t label)
{
    const char *name = model_name(import->model, model_label(import->model, label)->name)->text;
    return import_label(import, strings_intern_text(&import->strings, DEVICE_DOMAIN),
                        strings_intern_text(&import->strings, name), NULL, 0);
}
