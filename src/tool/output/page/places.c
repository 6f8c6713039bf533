/* Processes and threads, for the page. */
#include "tool/output/page/places.h"

#include "tool/output/page/json.h"

enum { MAX_NAME_BYTES = 256 };

static bool add_process(struct json_list *list, const struct process *process)
{
    GString *out = json_list_open(list);
    append_page_string(out, process->name, MAX_NAME_BYTES);
    g_string_append_c(out, ',');
    append_page_string(out, process->host, MAX_NAME_BYTES);
    g_string_append_c(out, ',');
    APPEND_NUMBERS(out, process->pid, process->rank, process->finished, process->running);
    return json_list_close(list);
}

static bool add_thread(struct json_list *list, const struct thread *thread)
{
    GString *out = json_list_open(list);
    append_page_string(out, thread->name, MAX_NAME_BYTES);
    g_string_append_c(out, ',');
    APPEND_NUMBERS(out, thread->process, thread->tid, thread->is_main);
    return json_list_close(list);
}

uint32_t append_places(GString *out, const struct model *model, size_t allowance_bytes)
{
    struct json_list processes = json_list_new(allowance_bytes / 3);
    struct json_list threads = json_list_new(allowance_bytes / 3 * 2);
    while (processes.count < model->processes->len && add_process(&processes, model_process(model, processes.count))) {
    }
    while (threads.count < model->threads->len) {
        const struct thread *thread = model_thread(model, threads.count);
        if (thread->process >= processes.count || !add_thread(&threads, thread))
            break;
    }
    append_json_list(out, "processes", &processes);
    append_json_list(out, "threads", &threads);
    json_list_clear(&processes);
    json_list_clear(&threads);
    return threads.count;
}
