/* What each phase of the Trace Event format means. */
#include "tool/read/json/phases.h"

#include "tool/read/json/dialect.h"
#include "tool/read/json/number.h"

#include <string.h>

static struct imported_task *task_of(struct import *import, const struct parsed_event *parsed, bool wants_thread)
{
    const struct interned *pid = parsed->pid ? parsed->pid : strings_intern(&import->strings, "0", 1);
    const struct interned *tid = parsed->tid ? parsed->tid : pid;
    return import_task(import, pid, wants_thread ? tid : NULL);
}

static void add_problems(struct model *model, const struct lapse_field *field)
{
    for (enum problem problem = 0; problem < PROBLEM_KINDS; problem++) {
        bool is_count = field->value.type == LAPSE_TYPE_I64 && field->value.as.i64 > 0;
        if (is_count && strcmp(field->key, problem_key(problem)) == 0)
            model->problems[problem] += field->value.as.u64;
    }
}

static void read_metadata(struct import *import, const struct parsed_event *parsed)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = attributes_unpack_pending(&import->attributes, fields);
    const char *subject = parsed->name ? parsed->name->text : "";
    bool names_thread = strcmp(subject, "thread_name") == 0;
    bool names = names_thread || strcmp(subject, "process_name") == 0;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        const struct lapse_value *value = &field->value;
        if (strcmp(subject, DIALECT_PROBLEMS) == 0)
            add_problems(import->model, field);
        else if (names && strcmp(field->key, "name") == 0 && value->type == LAPSE_TYPE_STRING)
            task_of(import, parsed, names_thread)->name =
                model_text(import->model, value->as.string, value->string_bytes);
    }
}

/* A series is called "name[id] key", less the id if there is none, and the key if that is just "value". */
static struct interned *series_name(struct import *import, const struct parsed_event *parsed, const GString *id,
                                    const char *key)
{
    bool shows_id = parsed->has_id && !parsed->domain;
    bool shows_key = strcmp(key, "value") != 0;
    if (!shows_id && !shows_key)
        return parsed->name;
    g_autoptr(GString) name = g_string_new(parsed->name->text);
    if (shows_id)
        g_string_append_printf(name, "[%s]", id->str);
    if (shows_key)
        g_string_append(g_string_append(name, name->len ? " " : ""), key);
    return strings_intern(&import->strings, name->str, name->len);
}

static bool add_counters(struct import *import, const struct parsed_event *parsed, const GString *id_text)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = attributes_unpack_pending(&import->attributes, fields);
    struct imported_record record = { .time_ns = parsed->time_ns,
                                      .kind = parsed->has_delta ? RECORD_COUNTER_ADD : RECORD_COUNTER_EVENT,
                                      .flags = parsed->flags & RECORD_CARRIED,
                                      .thread = task_of(import, parsed, true)->index };
    size_t before = import->count;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        double value;
        if (!value_as_real(&field->value, &value))
            continue;
        record.value = parsed->has_delta ? parsed->delta : value;
        record.label = import_label(import, parsed->domain, series_name(import, parsed, id_text, field->key));
        import_add(import, &record);
    }
    return import->count > before;
}

static struct imported_record record_of(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    bool is_end = kind == RECORD_END || kind == RECORD_RANGE_END;
    struct imported_record record = { .time_ns = parsed->time_ns,
                                      .label = NAMELESS,
                                      .kind = kind,
                                      .thread = task_of(import, parsed, true)->index,
                                      .flags = parsed->flags & (is_end ? ~0U : RECORD_CROSSES) };
    if (parsed->name && (parsed->name->bytes || !is_end))
        record.label = import_label(import, parsed->domain, parsed->name);
    if (is_end) {
        record.attributes = attributes_keep(&import->attributes, NULL, parsed->color, 0);
    } else if (parsed->name) {
        record.attributes =
            attributes_keep(&import->attributes, parsed->category, parsed->color, parsed->name->attributes);
        parsed->name->attributes = record.attributes;
    }
    return record;
}

static bool add_scope_edge(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    struct imported_record record = record_of(import, parsed, kind);
    struct imported_task *thread = import_thread_of(import, &record);
    import->ties_need_order |= parsed->time_ns < thread->last_edge_ns;
    thread->last_edge_ns = parsed->time_ns;
    if (kind == RECORD_BEGIN)
        thread->last_begin_ns = parsed->time_ns;
    else if (thread->last_begin_ns != parsed->time_ns)
        record.flags |= RECORD_EARLY;
    record.duration_ns = NEVER_ENDS;
    import_add(import, &record);
    return true;
}

/* Chrome leaves out the duration of a scope that has not ended, and Perfetto gives it as -1. */
static bool add_complete(struct import *import, const struct parsed_event *parsed)
{
    bool is_open = !parsed->has_duration || parsed->duration_ns == -1000;
    int64_t end_ns;
    if (!is_open && (parsed->duration_ns < 0 || __builtin_add_overflow(parsed->time_ns, parsed->duration_ns, &end_ns)))
        return false;
    struct imported_record record = record_of(import, parsed, RECORD_BEGIN);
    record.duration_ns = is_open ? NEVER_ENDS : parsed->duration_ns;
    record.flags |= RECORD_COMPLETE;
    import->ties_need_order = true;
    import_add(import, &record);
    return true;
}

/* An id holds within its category and "scope", and a local one within its process. */
static uint64_t hash_of_id(struct import *import, const struct parsed_event *parsed)
{
    uint64_t parts[] = { parsed->id, parsed->scope, parsed->category ? parsed->category->number : 0,
                         parsed->has_local_id ? task_of(import, parsed, false)->key : 0 };
    return hash_text(0, (const char *)parts, sizeof parts);
}

static bool add_flow_point(struct import *import, const struct parsed_event *parsed, enum record_kind kind,
                           bool is_bound)
{
    struct imported_record record = record_of(import, parsed, kind);
    bool is_in_next_scope = kind == RECORD_FLOW_END && !is_bound && !parsed->binds_to_enclosing;
    record.flags = (is_bound ? RECORD_BOUND : 0) | (is_in_next_scope ? RECORD_IN_NEXT_SCOPE : 0);
    record.duration_ns = is_in_next_scope ? NEVER_ENDS : 0;
    import->ties_need_order |= is_in_next_scope;
    uint64_t id = is_bound ? parsed->bind_id : hash_of_id(import, parsed);
    import_add_flow_point(import, &record, (struct imported_flow_point){ id, record.attributes });
    import_add(import, &record);
    return true;
}

/* Returns false if the event has a "flow_in" or a "flow_out", but lacks what they need. */
static bool add_bound_flow(struct import *import, const struct parsed_event *parsed)
{
    if (!parsed->flows_in && !parsed->flows_out)
        return true;
    enum record_kind kind = !parsed->flows_in   ? RECORD_FLOW_START
                            : parsed->flows_out ? RECORD_FLOW_STEP
                                                : RECORD_FLOW_END;
    return parsed->has_bind_id && (!parsed->flows_out || parsed->name) && add_flow_point(import, parsed, kind, true);
}

static bool add_range_edge(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    if (!parsed->has_id)
        return false;
    struct imported_record record = record_of(import, parsed, kind);
    record.id = hash_of_id(import, parsed);
    if (kind == RECORD_RANGE_START)
        import->last_range_start_ns = parsed->time_ns;
    else if (import->last_range_start_ns != parsed->time_ns)
        record.flags |= RECORD_EARLY;
    import_add(import, &record);
    return true;
}

static bool add_mark(struct import *import, const struct parsed_event *parsed)
{
    struct imported_record record = record_of(import, parsed, RECORD_MARK);
    import_add(import, &record);
    return true;
}

/* Returns false if the event lacks something that its phase needs. */
static bool add_records(struct import *import, const struct parsed_event *parsed, const GString *id_text)
{
    switch (parsed->phase) {
    case 'B':
        return parsed->name && add_scope_edge(import, parsed, RECORD_BEGIN);
    case 'E': /* A bound point goes before an end, to lie inside its scope. */
        import->model->problems[PROBLEM_MALFORMED_EVENTS] += !add_bound_flow(import, parsed);
        return add_scope_edge(import, parsed, RECORD_END);
    case 'X':
        return parsed->name && add_complete(import, parsed);
    case 'b':
    case 'S':
        return parsed->name && add_range_edge(import, parsed, RECORD_RANGE_START);
    case 'e':
    case 'F':
        return add_range_edge(import, parsed, RECORD_RANGE_END);
    case 's':
        return parsed->name && parsed->has_id && add_flow_point(import, parsed, RECORD_FLOW_START, false);
    case 't':
    case 'f':
        return parsed->has_id &&
               add_flow_point(import, parsed, parsed->phase == 't' ? RECORD_FLOW_STEP : RECORD_FLOW_END, false);
    case 'C':
        return parsed->name && add_counters(import, parsed, id_text);
    default:
        return parsed->name && add_mark(import, parsed);
    }
}

void import_event(struct import *import, const struct parsed_event *parsed, const GString *id_text)
{
    uint64_t *problems = import->model->problems;
    /* Some writers end with {}, to spare themselves a trailing comma. */
    if (!parsed->has_keys || parsed->is_for_viewers)
        return;
    if (parsed->phase == 'M')
        read_metadata(import, parsed);
    else if (parsed->phase && !strchr("BEXbeSFCiIRnstf", parsed->phase))
        problems[PROBLEM_SKIPPED_EVENTS]++;
    else if (!parsed->phase || !parsed->has_time || parsed->is_malformed || !add_records(import, parsed, id_text) ||
             (parsed->phase != 'E' && !add_bound_flow(import, parsed)))
        problems[PROBLEM_MALFORMED_EVENTS]++;
}
