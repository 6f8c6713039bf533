/* What each phase of the Trace Event format means. */
#include "tool/read/import/phases.h"

#include "tool/read/import/dialect.h"
#include "tool/read/import/listed_gaps.h"
#include "tool/read/import/number.h"
#include "tool/read/import/producers.h"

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

/* The exports put a process's rank after its name, for viewers. */
static void read_rank(struct import *import, struct imported_task *process, int64_t rank)
{
    g_autofree char *suffix = g_strdup_printf(" (rank %" G_GINT64_FORMAT ")", rank);
    process->rank = rank;
    if (process->name && g_str_has_suffix(process->name, suffix))
        process->name = model_text(import->model, process->name, strlen(process->name) - strlen(suffix));
}

static void read_metadata(struct import *import, const struct parsed_event *parsed)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = pending_unpack(&import->pending, fields);
    const char *subject = parsed->name ? parsed->name->text : "";
    bool names_thread = strcmp(subject, "thread_name") == 0;
    bool names = names_thread || strcmp(subject, "process_name") == 0;
    if (strcmp(subject, DIALECT_PROBLEMS) == 0)
        import->is_own = import->repeats_keys = true;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        const struct lapse_value *value = &field->value;
        bool is_text = value->type == LAPSE_TYPE_STRING;
        if (strcmp(subject, DIALECT_PROBLEMS) == 0)
            add_problems(import->model, field);
        else if (names && strcmp(field->key, "name") == 0 && is_text)
            task_of(import, parsed, names_thread)->name =
                model_text(import->model, value->as.string, value->string_bytes);
        else if (strcmp(subject, "process_labels") == 0 && is_text)
            task_of(import, parsed, false)->labels = model_text(import->model, value->as.string, value->string_bytes);
        else if (strcmp(field->key, DIALECT_RANK) == 0 && value->type == LAPSE_TYPE_I64)
            read_rank(import, task_of(import, parsed, false), value->as.i64);
    }
}

/* A series is called "name[id] key", less the id if there is none, and the key if that is just "value". */
static struct interned *series_name(struct import *import, const struct parsed_event *parsed, const char *key)
{
    bool shows_id = parsed->id_text && !parsed->domain;
    bool shows_key = strcmp(key, "value") != 0;
    if (!shows_id && !shows_key)
        return parsed->name;
    g_autoptr(GString) name = g_string_new(parsed->name->text);
    if (shows_id)
        g_string_append_printf(name, "[%s]", parsed->id_text);
    if (shows_key)
        g_string_append(g_string_append(name, name->len ? " " : ""), key);
    return strings_intern(&import->strings, name->str, name->len);
}

static bool add_counters(struct import *import, const struct parsed_event *parsed)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = pending_unpack(&import->pending, fields);
    struct imported_record record = { .time_ns = parsed->time_ns,
                                      .kind = parsed->has_delta ? RECORD_COUNTER_ADD : RECORD_COUNTER_EVENT,
                                      .flags = parsed->flags & RECORD_CARRIED,
                                      .thread = task_of(import, parsed, true)->index };
    uint64_t before = import->serial;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        double value;
        if (!value_as_real(&field->value, &value))
            continue;
        record.value = parsed->has_delta ? parsed->delta : value;
        record.label = import_label(import, parsed->domain, series_name(import, parsed, field->key), NULL, 0);
        import_add(import, &import->records, record, NULL);
    }
    return import->serial > before;
}

static struct imported_record record_of(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    bool is_end = kind == RECORD_END || kind == RECORD_RANGE_END;
    struct imported_record record = { .time_ns = parsed->time_ns,
                                      .label = NAMELESS,
                                      .kind = kind,
                                      .thread = task_of(import, parsed, true)->index,
                                      .flags = parsed->flags & (is_end ? ~0U : RECORD_CROSSES | RECORD_OF_TRACK) };
    if (parsed->name && (parsed->name->bytes || !is_end))
        record.label = import_label(import, parsed->domain, parsed->name, parsed->file, parsed->line);
    return record;
}

/* Adds it with the event's attributes. Returns true. */
static bool add(struct import *import, struct record_sorter *stage, struct imported_record record,
                const struct parsed_event *parsed)
{
    bool is_end = record.kind == RECORD_END || record.kind == RECORD_RANGE_END;
    const void *attributes =
        attributes_pack(&import->pending, is_end ? NULL : parsed->category, parsed->color, &record.attribute_bytes);
    import_add(import, stage, record, attributes);
    return true;
}

static bool add_scope_edge(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    struct imported_record record = record_of(import, parsed, kind);
    struct imported_task *thread = import_thread_of(import, &record);
    import->ties_need_order |= parsed->time_ns < thread->last_edge_ns;
    thread->last_edge_ns = parsed->time_ns;
    if (kind == RECORD_BEGIN)
        thread->last_begin_ns = parsed->time_ns;
    else if (thread->last_begin_ns != parsed->time_ns && !import->keeps_tie_order)
        record.flags |= RECORD_EARLY;
    record.group = record.thread;
    record.cpu_ns = parsed->cpu_time_ns;
    record.flags |= parsed->has_cpu_time && record.cpu_ns >= 0 ? RECORD_HAS_CPU : 0;
    return add(import, &import->edges, record, parsed);
}

/* Chrome leaves out the duration of a scope that has not ended, and Perfetto gives it as -1. */
static int64_t length_of(const struct parsed_event *parsed)
{
    return !parsed->has_duration || parsed->duration_ns == -1000 ? NEVER_ENDS : parsed->duration_ns;
}

static bool add_complete(struct import *import, const struct parsed_event *parsed)
{
    int64_t length_ns = length_of(parsed);
    int64_t end_ns;
    if (length_ns != NEVER_ENDS && (length_ns < 0 || __builtin_add_overflow(parsed->time_ns, length_ns, &end_ns)))
        return false;
    struct imported_record record = record_of(import, parsed, RECORD_BEGIN);
    record.duration_ns = record.reach_ns = length_ns;
    record.cpu_ns = parsed->cpu_duration_ns;
    record.flags |= RECORD_COMPLETE | (parsed->has_cpu_duration && record.cpu_ns >= 0 ? RECORD_HAS_CPU : 0);
    import->ties_need_order = true;
    return add(import, &import->records, record, parsed);
}

/* An id holds within its category and "scope", and a local one within its process. */
static uint64_t hash_of_id(struct import *import, const struct parsed_event *parsed)
{
    bool has_category = parsed->category && !(parsed->flags & RECORD_OF_TRACK);
    uint64_t parts[] = { parsed->id, parsed->scope, has_category ? parsed->category->number : 0,
                         parsed->has_local_id ? task_of(import, parsed, false)->key : 0 };
    return hash_text(0, (const char *)parts, sizeof parts);
}

static bool add_flow_point(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    struct imported_record record = record_of(import, parsed, kind);
    bool is_in_next_scope = kind == RECORD_FLOW_END && !parsed->binds_to_enclosing;
    record.flags = (parsed->flags & RECORD_OPTIONAL) | (is_in_next_scope ? RECORD_IN_NEXT_SCOPE : 0);
    record.duration_ns = is_in_next_scope ? NEVER_ENDS : 0;
    record.group = hash_of_id(import, parsed);
    import->ties_need_order |= is_in_next_scope;
    return add(import, &import->flow_points, record, parsed);
}

/* A point of a flow at a scope's own edge. It must sort just after a begin, so it reaches as far as that does, which
 * for a "B" is known only once that is paired. */
static bool add_attached_point(struct import *import, const struct parsed_event *parsed, enum record_kind kind,
                               uint64_t id, enum record_flag flag)
{
    struct imported_record record = record_of(import, parsed, kind);
    record.flags = flag;
    if (parsed->phase == 'B') {
        record.group = record.thread;
        record.id = id;
        return add(import, &import->edges, record, parsed);
    }
    record.group = id;
    record.duration_ns = parsed->phase == 'X' ? length_of(parsed) : 0;
    return add(import, &import->flow_points, record, parsed);
}

/* Returns false if the event has a "flow_in" or a "flow_out", but lacks what they need. */
static bool add_attached_flows(struct import *import, const struct parsed_event *parsed)
{
    for (size_t i = 0; i < parsed->link_count; i++) {
        struct parsed_event named = *parsed;
        named.name = named.name ? named.name : strings_intern_text(&import->strings, "flow");
        add_attached_point(import, &named, parsed->links[i].is_last ? RECORD_FLOW_END : RECORD_FLOW_STEP,
                           hash_text(0, (const char *)&parsed->links[i].id, sizeof(uint64_t)), RECORD_LINKED);
    }
    if (!parsed->flows_in && !parsed->flows_out)
        return true;
    enum record_kind kind = !parsed->flows_in   ? RECORD_FLOW_START
                            : parsed->flows_out ? RECORD_FLOW_STEP
                                                : RECORD_FLOW_END;
    return parsed->has_bind_id && (!parsed->flows_out || parsed->name) &&
           add_attached_point(import, parsed, kind, parsed->bind_id, RECORD_BOUND);
}

static bool add_range_edge(struct import *import, const struct parsed_event *parsed, enum record_kind kind)
{
    if (!parsed->has_id)
        return false;
    struct imported_record record = record_of(import, parsed, kind);
    record.flags |= parsed->flags & RECORD_OPTIONAL;
    record.group = hash_of_id(import, parsed) | UINT64_C(1) << 63; /* so that it is no thread's */
    if (kind == RECORD_RANGE_START)
        import->last_range_start_ns = parsed->time_ns;
    else if (import->last_range_start_ns != parsed->time_ns && !import->keeps_tie_order)
        record.flags |= RECORD_EARLY;
    return add(import, &import->edges, record, parsed);
}

/* Returns false if the event lacks something that its phase needs. */
static bool add_records(struct import *import, const struct parsed_event *parsed)
{
    switch (parsed->phase) {
    case 'B':
        return parsed->name && add_scope_edge(import, parsed, RECORD_BEGIN);
    case 'E': /* A bound point goes before an end, to lie inside its scope. */
        import->model->problems[PROBLEM_MALFORMED_EVENTS] += !add_attached_flows(import, parsed);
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
        return parsed->name && parsed->has_id && add_flow_point(import, parsed, RECORD_FLOW_START);
    case 't':
    case 'f':
        return parsed->has_id &&
               add_flow_point(import, parsed, parsed->phase == 't' ? RECORD_FLOW_STEP : RECORD_FLOW_END);
    case 'C':
        return parsed->name && add_counters(import, parsed);
    default:
        return parsed->name && add(import, &import->records, record_of(import, parsed, RECORD_MARK), parsed);
    }
}

void import_event(struct import *import, struct parsed_event *parsed)
{
    uint64_t *problems = import->model->problems;
    /* Some writers end with {}, to spare themselves a trailing comma. */
    if (!parsed->has_keys || parsed->is_for_viewers || !producers_adjust_event(import, parsed))
        return;
    if (import->is_own && parsed->phase == 'M' && parsed->name && strcmp(parsed->name->text, DIALECT_GAP) == 0)
        listed_gaps_read(import, task_of(import, parsed, parsed->tid != NULL));
    else if (parsed->phase == 'M')
        read_metadata(import, parsed);
    else if (parsed->phase && !strchr("BEXbeSFCiIRnstf", parsed->phase))
        problems[PROBLEM_SKIPPED_EVENTS]++;
    else if (!parsed->phase || !parsed->has_time || parsed->is_malformed || !add_records(import, parsed) ||
             (parsed->phase != 'E' && !add_attached_flows(import, parsed)))
        problems[PROBLEM_MALFORMED_EVENTS]++;
}
