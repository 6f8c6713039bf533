/* What people read in place of the model's ids. The text is raw, for a table or an escaping function to take. */
#ifndef LAPSE_OUTPUT_LABELS_H
#define LAPSE_OUTPUT_LABELS_H

#include "tool/output/table.h"
#include "tool/read/event.h"

static inline const struct name *name_of_label(const struct model *model, uint32_t label)
{
    return model_name(model, model_label(model, label)->name);
}

/* "domain/name", or the name alone in the global domain. */
void append_name(GString *out, const struct model *model, uint32_t name);

/* "file:line", or nothing if the label has no call site. */
void append_site(GString *out, const struct model *model, uint32_t label);

/* Such as "server (pid 12)" or "rank 3 (pid 12)", with the host if the trace has several. */
void append_process(GString *out, const struct model *model, uint32_t process);

/* Such as "worker (tid 14)" or "main (tid 12)", after its process if the trace has several. */
void append_thread(GString *out, const struct model *model, uint32_t thread);

/* As CSS has it: "#rrggbb", or "#rrggbbaa" if it is not opaque. */
void append_color(GString *out, uint32_t argb);

/* Such as "pthread mutex", or NULL for a type that has no name here. */
const char *resource_type_name(uint32_t nvtx_type);

/* Such as "rows=42 table=users". */
void append_fields(GString *out, const struct attributes *attributes);

/* A key may repeat among an event's fields. Outputs write it once, at the first, with an array of all its values. */
bool is_first_of_its_key(const struct attributes *attributes, uint32_t field);
void json_values_of_key(json_writer *json, const char *key, const struct attributes *attributes, uint32_t first);

/* The members "domain" and "name". */
void json_name(json_writer *json, const struct model *model, uint32_t name);

/* For another viewer, which shows the pid itself: such as "solver (rank 3)". Free it with g_free(). */
char *process_title(const struct process *process);

/* A name takes three columns: its domain and its text for programs, and both in one for people. */
#define NAME_COLUMNS(title)                     \
    { "domain", NULL, 0 }, { "name", NULL, 0 }, \
    {                                           \
        NULL, title, 0                          \
    }
void table_name(struct table *table, const struct model *model, uint32_t name);

/* A thread takes four. */
#define THREAD_COLUMNS(expendable)                                 \
    { "pid", NULL, 0 }, { "tid", NULL, 0 }, { "thread", NULL, 0 }, \
    {                                                              \
        NULL, "Thread", expendable                                 \
    }
void table_thread(struct table *table, const struct model *model, uint32_t thread);

/* A call site takes three. */
#define SITE_COLUMNS(expendable)              \
    { "file", NULL, 0 }, { "line", NULL, 0 }, \
    {                                         \
        NULL, "Source", expendable            \
    }
void table_site(struct table *table, const struct model *model, uint32_t label);

/* Attributes take three. `attributes` may be NULL. */
#define ATTRIBUTE_COLUMNS(expendable)                                          \
    { "category", "Category", expendable }, { "color", "Colour", expendable }, \
    {                                                                          \
        "fields", "Fields", expendable                                         \
    }
void table_attributes(struct table *table, const struct attributes *attributes);

#endif
