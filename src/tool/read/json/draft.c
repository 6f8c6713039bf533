/* What each phase of the Trace Event format means. */
#include "tool/read/json/draft.h"

#include "tool/read/json/dialect.h"
#include "tool/read/json/number.h"

#include <string.h>

static struct actor *actor_of(struct import *import, const struct draft *draft, bool wants_thread)
{
    const struct word *pid = draft->pid ? draft->pid : words_find(&import->words, "0", 1);
    const struct word *tid = draft->tid ? draft->tid : pid;
    return import_actor(import, pid, wants_thread ? tid : NULL);
}

static void add_problems(struct model *model, const struct lapse_field *field)
{
    for (enum problem problem = 0; problem < PROBLEM_KINDS; problem++) {
        bool is_count = field->value.type == LAPSE_TYPE_I64 && field->value.as.i64 > 0;
        if (is_count && strcmp(field->key, problem_key(problem)) == 0)
            model->problems[problem] += field->value.as.u64;
    }
}

static void read_metadata(struct import *import, const struct draft *draft)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = attributes_unpack_draft(&import->attributes, fields);
    const char *subject = draft->name ? draft->name->text : "";
    bool names_thread = strcmp(subject, "thread_name") == 0;
    bool names = names_thread || strcmp(subject, "process_name") == 0;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        const struct lapse_value *value = &field->value;
        if (strcmp(subject, DIALECT_PROBLEMS) == 0)
            add_problems(import->model, field);
        else if (names && strcmp(field->key, "name") == 0 && value->type == LAPSE_TYPE_STRING)
            actor_of(import, draft, names_thread)->name =
                model_text(import->model, value->as.string, value->string_bytes);
    }
}

/* A series is called "name[id] key", less the id if there is none, and the key if that is just "value". */
static struct word *series_name(struct import *import, const struct draft *draft, const GString *id, const char *key)
{
    bool shows_id = draft->has_id && !draft->domain;
    bool shows_key = strcmp(key, "value") != 0;
    if (!shows_id && !shows_key)
        return draft->name;
    g_autoptr(GString) name = g_string_new(draft->name->text);
    if (shows_id)
        g_string_append_printf(name, "[%s]", id->str);
    if (shows_key)
        g_string_append(g_string_append(name, name->len ? " " : ""), key);
    return words_find(&import->words, name->str, name->len);
}

static bool add_counters(struct import *import, const struct draft *draft, const GString *id_text)
{
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    uint32_t count = attributes_unpack_draft(&import->attributes, fields);
    struct record record = { .time_ns = draft->time_ns,
                             .kind = draft->has_delta ? RECORD_COUNTER_ADD : RECORD_COUNTER_EVENT,
                             .flags = draft->flags & RECORD_CARRIED,
                             .thread = actor_of(import, draft, true)->index };
    size_t before = import->count;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        double value;
        if (!value_as_real(&field->value, &value))
            continue;
        record.value = draft->has_delta ? draft->delta : value;
        record.label = import_label(import, draft->domain, series_name(import, draft, id_text, field->key));
        import_add(import, &record);
    }
    return import->count > before;
}

static struct record record_of(struct import *import, const struct draft *draft, enum record_kind kind)
{
    bool is_end = kind == RECORD_END || kind == RECORD_RANGE_END;
    struct record record = { .time_ns = draft->time_ns,
                             .label = NAMELESS,
                             .kind = kind,
                             .thread = actor_of(import, draft, true)->index,
                             .flags = draft->flags & (is_end ? ~0U : RECORD_CROSSES) };
    if (draft->name && (draft->name->bytes || !is_end))
        record.label = import_label(import, draft->domain, draft->name);
    if (is_end) {
        record.attributes = attributes_keep(&import->attributes, NULL, draft->color, 0);
    } else if (draft->name) {
        record.attributes =
            attributes_keep(&import->attributes, draft->category, draft->color, draft->name->attributes);
        draft->name->attributes = record.attributes;
    }
    return record;
}

static bool add_scope_edge(struct import *import, const struct draft *draft, enum record_kind kind)
{
    struct record record = record_of(import, draft, kind);
    struct actor *thread = import_thread_of(import, &record);
    import->ties_need_order |= draft->time_ns < thread->last_edge_ns;
    thread->last_edge_ns = draft->time_ns;
    if (kind == RECORD_BEGIN)
        thread->last_begin_ns = draft->time_ns;
    else if (thread->last_begin_ns != draft->time_ns)
        record.flags |= RECORD_EARLY;
    record.duration_ns = NEVER_ENDS;
    import_add(import, &record);
    return true;
}

/* Chrome leaves out the duration of a scope that has not ended, and Perfetto gives it as -1. */
static bool add_complete(struct import *import, const struct draft *draft)
{
    bool is_open = !draft->has_duration || draft->duration_ns == -1000;
    int64_t end_ns;
    if (!is_open && (draft->duration_ns < 0 || __builtin_add_overflow(draft->time_ns, draft->duration_ns, &end_ns)))
        return false;
    struct record record = record_of(import, draft, RECORD_BEGIN);
    record.duration_ns = is_open ? NEVER_ENDS : draft->duration_ns;
    record.flags |= RECORD_COMPLETE;
    import->ties_need_order = true;
    import_add(import, &record);
    return true;
}

static bool add_range_edge(struct import *import, const struct draft *draft, enum record_kind kind)
{
    if (!draft->has_id)
        return false;
    struct record record = record_of(import, draft, kind);
    uint64_t parts[] = { draft->id, draft->scope, draft->category ? draft->category->number : 0,
                         draft->has_local_id ? import_thread_of(import, &record)->process->key : 0 };
    record.id = hash_text(0, (const char *)parts, sizeof parts);
    if (kind == RECORD_RANGE_START)
        import->last_range_start_ns = draft->time_ns;
    else if (import->last_range_start_ns != draft->time_ns)
        record.flags |= RECORD_EARLY;
    import_add(import, &record);
    return true;
}

static bool add_mark(struct import *import, const struct draft *draft)
{
    struct record record = record_of(import, draft, RECORD_MARK);
    import_add(import, &record);
    return true;
}

/* Returns false if the event lacks something that its phase needs. */
static bool add_records(struct import *import, const struct draft *draft, const GString *id_text)
{
    switch (draft->phase) {
    case 'B':
        return draft->name && add_scope_edge(import, draft, RECORD_BEGIN);
    case 'E':
        return add_scope_edge(import, draft, RECORD_END);
    case 'X':
        return draft->name && add_complete(import, draft);
    case 'b':
    case 'S':
        return draft->name && add_range_edge(import, draft, RECORD_RANGE_START);
    case 'e':
    case 'F':
        return add_range_edge(import, draft, RECORD_RANGE_END);
    case 'C':
        return draft->name && add_counters(import, draft, id_text);
    default:
        return draft->name && add_mark(import, draft);
    }
}

void draft_commit(struct import *import, const struct draft *draft, const GString *id_text)
{
    uint64_t *problems = import->model->problems;
    /* Some writers end with {}, to spare themselves a trailing comma. */
    if (!draft->has_keys || draft->is_decoration)
        return;
    if (draft->phase == 'M')
        read_metadata(import, draft);
    else if (draft->phase && !strchr("BEXbeSFCiIRn", draft->phase))
        problems[PROBLEM_SKIPPED_EVENTS]++;
    else if (!draft->phase || !draft->has_time || draft->is_malformed || !add_records(import, draft, id_text))
        problems[PROBLEM_MALFORMED_EVENTS]++;
}
