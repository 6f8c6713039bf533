#include "tool/read/import/listed_gaps.h"

#include <string.h>

void listed_gaps_read(struct import *import, struct imported_task *task)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = pending_unpack(&import->pending, fields);
    struct gap gap = { INT64_MIN, INT64_MAX, 0 };
    bool is_loss = false;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        if (field->value.type == LAPSE_TYPE_I64 && strcmp(field->key, "start_ns") == 0)
            gap.start_ns = field->value.as.i64;
        if (field->value.type == LAPSE_TYPE_I64 && strcmp(field->key, "end_ns") == 0)
            gap.end_ns = field->value.as.i64;
        is_loss |= field->value.type == LAPSE_TYPE_STRING && strcmp(field->key, "kind") == 0 &&
                   strcmp(field->value.as.string, "loss") == 0;
    }
    GArray **gaps = is_loss ? &task->losses : task->process ? &task->process->pauses : &task->pauses;
    *gaps = g_array_append_val(*gaps ? *gaps : g_array_new(false, false, sizeof gap), gap);
}

/* Whatever lies before the trace's start, or too long after it, is unbounded. */
static int64_t on_time_line(const struct import *import, int64_t time_ns, int64_t start_ns)
{
    __int128 moved_ns = (__int128)time_ns - import->first_ns + start_ns;
    if (time_ns == INT64_MIN || moved_ns < -MAX_SPAN_NS)
        return INT64_MIN;
    return time_ns == INT64_MAX || moved_ns > MAX_SPAN_NS ? INT64_MAX : (int64_t)moved_ns;
}

static void publish(const struct import *import, GArray *gaps, int64_t start_ns, struct gap_list *list)
{
    for (guint i = 0; gaps && i < gaps->len; i++) {
        struct gap *gap = &g_array_index(gaps, struct gap, i);
        *gap = (struct gap){ on_time_line(import, gap->start_ns, start_ns), on_time_line(import, gap->end_ns, start_ns),
                             0 };
    }
    if (gaps)
        gaps_add_all(list, gaps);
}

void listed_gaps_publish(struct import *import, int64_t start_ns)
{
    for (guint i = 0; i < import->tasks->len; i++) {
        const struct imported_task *task = import->tasks->pdata[i];
        if (task->model_id == NO_ID)
            continue;
        if (task->process) {
            struct thread *thread = model_thread(import->model, task->model_id);
            thread->first_ns = task->first_ns - import->first_ns + start_ns;
            publish(import, task->losses, start_ns, &thread->losses);
            continue;
        }
        publish(import, task->pauses, start_ns, &model_process(import->model, task->model_id)->pauses);
        publish(import, task->losses, start_ns, &model_process(import->model, task->model_id)->losses);
    }
}
