/* Names, threads, processes and attributes, as reports show them. */
#include "tool/output/labels.h"

#include "tool/analyze/filter.h"
#include "tool/output/text.h"

#include <string.h>

void append_name(GString *out, const struct model *model, uint32_t name)
{
    const struct name *entry = model_name(model, name);
    if (entry->domain)
        g_string_append_printf(out, "%s/", model_domain(model, entry->domain));
    g_string_append(out, entry->text);
}

void append_site(GString *out, const struct model *model, uint32_t label)
{
    const struct label *entry = model_label(model, label);
    g_string_append(out, entry->file);
    if (*entry->file && entry->line)
        g_string_append_printf(out, ":%u", entry->line);
}

/* Whether the trace has several hosts. Launchers place ranks in blocks or round-robin, so it is enough to look at the
 * first two processes and the last. */
static bool needs_host(const struct model *model, const struct process *process)
{
    uint32_t last = model->processes->len - 1;
    const uint32_t others[] = { 0, MIN(1, last), last };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (strcmp(model_process(model, others[i])->host, process->host) != 0)
            return *process->host;
    return false;
}

void append_process(GString *out, const struct model *model, uint32_t process)
{
    const struct process *entry = model_process(model, process);
    if (entry->rank >= 0)
        g_string_append_printf(out, "rank %" G_GINT64_FORMAT, entry->rank);
    else
        g_string_append(out, *entry->name ? entry->name : "process");
    g_string_append_printf(out, " (pid %" G_GINT64_FORMAT, entry->pid);
    if (needs_host(model, entry))
        g_string_append_printf(out, " on %s", entry->host);
    g_string_append_c(out, ')');
}

void append_thread(GString *out, const struct model *model, uint32_t thread)
{
    const struct thread *entry = model_thread(model, thread);
    if (model->processes->len > 1) {
        append_process(out, model, entry->process);
        g_string_append_c(out, ' ');
    }
    const char *name = thread_title(entry);
    g_string_append_printf(out, "%s (tid %" G_GINT64_FORMAT ")", *name ? name : "thread", entry->tid);
}

/* NVTX puts a type's class in its upper 16 bits, and its index in the lower. */
const char *resource_type_name(uint32_t nvtx_type)
{
    static const char *const names[][8] = {
        [1] = { NULL, "pointer", "handle", "native thread", "POSIX thread" },
        [3] = { NULL, "pthread mutex", "pthread condition", "pthread rwlock", "pthread barrier", "pthread spinlock",
                "pthread once" },
        [4] = { NULL, "CUDA device", "CUDA context", "CUDA stream", "CUDA event" },
        [5] = { "CUDA runtime device", "CUDA runtime stream", "CUDA runtime event" },
        [6] = { NULL, "OpenCL device", "OpenCL context", "OpenCL queue", "OpenCL memory", "OpenCL sampler",
                "OpenCL program", "OpenCL event" },
    };
    uint32_t class = nvtx_type >> 16;
    uint32_t index = nvtx_type & 0xFFFF;
    return class < G_N_ELEMENTS(names) && index < G_N_ELEMENTS(*names) ? names[class][index] : NULL;
}

void append_fields(GString *out, const struct attributes *attributes)
{
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++) {
        g_string_append_printf(out, "%s%s=", i ? " " : "", attributes->fields[i].key);
        append_value(out, &attributes->fields[i].value);
    }
}

static uint32_t count_key(const struct lapse_field *fields, uint32_t count, const char *key)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += fields[i].key == key;
    return found;
}

bool is_first_of_its_key(const struct attributes *attributes, uint32_t field)
{
    return !count_key(attributes->fields, field, attributes->fields[field].key);
}

void json_values_of_key(json_writer *json, const char *key, const struct attributes *attributes, uint32_t first)
{
    const struct lapse_field *fields = attributes->fields;
    if (count_key(fields + first, attributes->field_count - first, fields[first].key) == 1) {
        json_value(json, key, &fields[first].value);
        return;
    }
    json_open(json, key, '[');
    for (uint32_t i = first; i < attributes->field_count; i++)
        if (fields[i].key == fields[first].key)
            json_value(json, NULL, &fields[i].value);
    json_close(json, ']');
}

void json_name(json_writer *json, const struct model *model, uint32_t name)
{
    json_string(json, "domain", model_domain(model, model_name(model, name)->domain));
    json_string(json, "name", model_name(model, name)->text);
}

char *process_title(const struct process *process)
{
    return process->rank < 0 ? g_strdup(process->name)
                             : g_strdup_printf("%s (rank %" G_GINT64_FORMAT ")", process->name, process->rank);
}

void table_name(struct table *table, const struct model *model, uint32_t name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_name(text, model, name);
    table_text(table, model_domain(model, model_name(model, name)->domain));
    table_text(table, model_name(model, name)->text);
    table_text(table, text->str);
}

void table_thread(struct table *table, const struct model *model, uint32_t thread)
{
    const struct thread *entry = model_thread(model, thread);
    g_autoptr(GString) text = g_string_new(NULL);
    append_thread(text, model, thread);
    table_integer(table, model_process(model, entry->process)->pid);
    table_integer(table, entry->tid);
    table_text(table, thread_title(entry));
    table_text(table, text->str);
}

void table_site(struct table *table, const struct model *model, uint32_t label)
{
    const struct label *site = model_label(model, label);
    g_autoptr(GString) text = g_string_new(NULL);
    append_site(text, model, label);
    table_text(table, *site->file ? site->file : NULL);
    table_integer_or_null(table, site->line, *site->file);
    table_text(table, text->str);
}

void append_color(GString *out, uint32_t argb)
{
    g_string_append_printf(out, "#%06x", argb & 0xFFFFFF);
    if (argb >> 24 != 0xFF)
        g_string_append_printf(out, "%02x", argb >> 24);
}

void table_attributes(struct table *table, const struct attributes *attributes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    table_text(table, attributes ? attributes->category : NULL);
    if (attributes && attributes->color)
        append_color(text, attributes->color);
    table_text(table, text->len ? text->str : NULL);
    append_fields(g_string_truncate(text, 0), attributes);
    json_open(json, NULL, '{');
    for (uint32_t first = 0; attributes && first < attributes->field_count; first++)
        if (is_first_of_its_key(attributes, first))
            json_values_of_key(json, attributes->fields[first].key, attributes, first);
    json_close(json, '}');
    table_json(table, json, text->str);
}
