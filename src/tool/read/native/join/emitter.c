/* Whatever adds to the model happens here, on one thread and in the order of the events, so ids never vary. */
#include "tool/read/native/join/emitter.h"

enum { ARENA_BYTES = 256 << 10 };

void emitter_init(struct emitter *emitter, const struct catalog *catalog)
{
    *emitter = (struct emitter){
        .model = catalog->model,
        .arena = g_ptr_array_new_with_free_func(g_free),
        .has_several_streams = catalog->streams->len > 1,
        .payload_key = model_text(catalog->model, "payload", strlen("payload")),
        .missing_labels = number_table_new(NULL),
        .numeric_categories = number_table_new(NULL),
    };
    g_ptr_array_add(emitter->arena, g_malloc(ARENA_BYTES));
}

void emitter_clear(struct emitter *emitter)
{
    g_clear_error(&emitter->error);
    g_free(emitter->events);
    g_ptr_array_unref(emitter->arena);
    g_hash_table_unref(emitter->missing_labels);
    g_hash_table_unref(emitter->numeric_categories);
}

void emitter_restart(struct emitter *emitter)
{
    g_ptr_array_set_size(emitter->arena, 1);
    emitter->count = emitter->arena_used = 0;
    emitter->points_into_a_batch = false;
}

static void *allocate(struct emitter *emitter, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    LAPSE_ASSERT(bytes <= ARENA_BYTES);
    if (bytes > ARENA_BYTES - emitter->arena_used) {
        g_ptr_array_add(emitter->arena, g_malloc(ARENA_BYTES));
        emitter->arena_used = 0;
    }
    emitter->arena_used += bytes;
    return (char *)emitter->arena->pdata[emitter->arena->len - 1] + emitter->arena_used - bytes;
}

bool emitter_refuse(struct emitter *emitter, const char *what, uint64_t limit)
{
    return trace_refuse(&emitter->error, emitter->stream->path, what, limit);
}

static LAPSE_NOINLINE uint32_t find_rare_label(struct emitter *emitter, uint64_t id)
{
    const struct stream *stream = emitter->stream;
    void *key = number_key(distinct_id(stream, id));
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(stream->other_labels, number_key(id)));
    if (found || (found = GPOINTER_TO_UINT(g_hash_table_lookup(emitter->missing_labels, key))))
        return found - 1;
    /* Two streams' lost names need not be the same name, even if their ids are. */
    g_autofree char *name = emitter->has_several_streams
                                ? g_strdup_printf("#%u.%" G_GUINT64_FORMAT, stream->index + 1, id)
                                : g_strdup_printf("#%" G_GUINT64_FORMAT, id);
    uint32_t label = model_add_label(emitter->model, model_add_name(emitter->model, 0, name, strlen(name)), NULL, 0, 0);
    g_hash_table_insert(emitter->missing_labels, key, GUINT_TO_POINTER(label + 1));
    emitter->model->problems[PROBLEM_MISSING_NAMES]++;
    return label;
}

uint32_t emitter_find_label(struct emitter *emitter, uint64_t id)
{
    const struct stream *stream = emitter->stream;
    return id < stream->label_count && stream->labels[id] != NO_ID ? stream->labels[id] : find_rare_label(emitter, id);
}

uint32_t emitter_label(struct emitter *emitter, uint64_t id)
{
    uint32_t label = emitter_find_label(emitter, id);
    const struct lapse_wire_value *name = &emitter->pending.name;
    if (!name->text)
        return label;
    struct model *model = emitter->model;
    const struct label *site = model_label(model, label);
    uint32_t renamed = model_add_name(model, model_name(model, site->name)->domain, name->text, name->number);
    return model_add_label(model, renamed, site->file, site->line, site->level);
}

static const char *label_text(struct emitter *emitter, uint64_t id)
{
    return model_name(emitter->model, model_label(emitter->model, emitter_find_label(emitter, id))->name)->text;
}

static struct lapse_value field_value(struct emitter *emitter, uint64_t type, struct lapse_wire_value wire)
{
    struct lapse_value value = { .type = (uint32_t)type, .as.u64 = wire.number };
    if (type == LAPSE_WIRE_STRING) {
        value.string_bytes = (uint32_t)MIN(wire.number, LAPSE_MAX_TEXT_BYTES);
        emitter->model->problems[PROBLEM_CUT_TEXTS] += wire.number > LAPSE_MAX_TEXT_BYTES;
        char *copy = memcpy(allocate(emitter, value.string_bytes + 1), wire.text, value.string_bytes);
        copy[value.string_bytes] = 0;
        value.as.string = copy;
    }
    return value;
}

/* Takes the name record that came last, which is then no longer the event's own name. */
static struct lapse_wire_value take_inline_name(struct pending_attributes *pending)
{
    struct lapse_wire_value name = pending->name;
    pending->name = pending->earlier_name;
    return name;
}

uint32_t emitter_track(struct emitter *emitter, uint64_t id)
{
    if (id != LAPSE_KEY_INLINE || !emitter->pending.ends_with_name)
        return id ? emitter_find_label(emitter, id) : NO_ID;
    struct lapse_wire_value name = take_inline_name(&emitter->pending);
    return model_add_label(emitter->model, model_add_name(emitter->model, 0, name.text, name.number), NULL, 0, 0);
}

static const char *field_key(struct emitter *emitter, uint64_t id)
{
    struct pending_attributes *pending = &emitter->pending;
    if (id == LAPSE_KEY_PAYLOAD)
        return emitter->payload_key;
    if (id != LAPSE_KEY_INLINE || !pending->ends_with_name)
        return label_text(emitter, id);
    struct lapse_wire_value key = take_inline_name(pending);
    return model_text(emitter->model, key.text, key.number);
}

void emitter_add_attribute(struct emitter *emitter, const struct lapse_record *record)
{
    struct pending_attributes *pending = &emitter->pending;
    const struct lapse_wire_value *values = record->values;
    if (record->kind == LAPSE_RECORD_NAME) {
        pending->earlier_name = pending->name;
        pending->name = values[0];
    } else if (record->kind == LAPSE_RECORD_CATEGORY) {
        pending->has_category = true;
        pending->category = (uint32_t)values[0].number;
    } else if (record->kind == LAPSE_RECORD_COLOR) {
        pending->color = (uint32_t)values[0].number | (values[0].number >> 24 ? 0 : 0xFF000000U);
    } else if (pending->field_count < LAPSE_MAX_FIELDS) {
        struct lapse_field *field = &emitter->fields[pending->field_count++];
        field->key = field_key(emitter, values[0].number);
        field->value = field_value(emitter, values[1].number, values[2]);
    } else {
        emitter_refuse(emitter, "an event with more fields", LAPSE_MAX_FIELDS);
    }
    pending->ends_with_name = record->kind == LAPSE_RECORD_NAME;
    pending->is_present |= !pending->ends_with_name;
}

static const char *category_text(struct emitter *emitter, uint32_t label, uint32_t number)
{
    struct model *model = emitter->model;
    uint64_t domain = label == NO_ID ? 0 : model_name(model, model_label(model, label)->name)->domain;
    const char *text = g_hash_table_lookup(emitter->stream->categories, number_key(domain << 32 | number));
    if (!text && !(text = g_hash_table_lookup(emitter->numeric_categories, number_key(number)))) {
        g_autofree char *digits = g_strdup_printf("%u", number);
        text = model_text(model, digits, strlen(digits));
        g_hash_table_insert(emitter->numeric_categories, number_key(number), (void *)text);
    }
    return text;
}

const struct attributes *emitter_attributes(struct emitter *emitter, uint32_t label)
{
    const struct pending_attributes *pending = &emitter->pending;
    if (!pending->is_present)
        return NULL;
    size_t field_bytes = pending->field_count * sizeof *emitter->fields;
    struct attributes *attributes = allocate(emitter, sizeof *attributes + field_bytes);
    *attributes = (struct attributes){
        .category = pending->has_category ? category_text(emitter, label, pending->category) : NULL,
        .color = pending->color,
        .field_count = pending->field_count,
        .fields = memcpy(attributes + 1, emitter->fields, field_bytes),
    };
    return attributes;
}

struct event *emit_labelled(struct emitter *emitter, enum event_kind kind, uint64_t label_id)
{
    struct event *event = emit(emitter, kind);
    event->label = emitter_label(emitter, label_id);
    event->attributes = emitter_attributes(emitter, event->label);
    return event;
}

struct reading reading_of_record(const struct timebase *timebase, const struct lapse_record *record)
{
    const struct lapse_wire_value *values = record->values;
    return (struct reading){
        .held_ns = timebase_length_ns(timebase, MIN(values[0].number, timebase->last_ticks - record->ticks)),
        .gap_ns = timebase_clamped_ns(timebase, record->ticks) -
                  timebase_ns_before(timebase, record->ticks, values[1].number),
        .preempted_ns = (int64_t)MIN(values[2].number, LONGEST_NS),
        .page_faults = (int64_t)MIN(values[3].number, LONGEST_NS),
        .blocked_ns = (int64_t)MIN(values[4].number, LONGEST_NS),
        .form = values[5].number <= LAPSE_READING_WHOLE_SCOPE ? values[5].number : LAPSE_READING_REFUSED,
        .cpu_ns = (int64_t)MIN(values[6].number, LONGEST_NS),
        .queued_ns = (int64_t)MIN(values[7].number, LONGEST_NS),
    };
}

void emit_reading(struct emitter *emitter, const struct lapse_record *record)
{
    struct reading *reading = allocate(emitter, sizeof *reading);
    *reading = reading_of_record(&emitter->stream->timebase, record);
    emitter->model->problems[PROBLEM_REFUSED_READINGS] +=
        reading->form == LAPSE_READING_COARSE || reading->form == LAPSE_READING_REFUSED;
    emit(emitter, EVENT_USAGE)->reading = reading;
}

bool emit_unknown(struct emitter *emitter, const struct declaration *declaration, struct lapse_wire_value bytes)
{
    struct lapse_wire_value values[LAPSE_MAX_RECORD_VALUES];
    if (!lapse_get_declared_values(bytes, declaration->types, values))
        return false;
    struct pending_attributes *pending = &emitter->pending;
    uint32_t count = (uint32_t)strlen(declaration->types);
    uint32_t kept = MIN(pending->field_count, LAPSE_MAX_FIELDS - count);
    emitter->model->problems[PROBLEM_CUT_TEXTS] += kept < pending->field_count;
    memmove(emitter->fields + count, emitter->fields, kept * sizeof *emitter->fields);
    pending->field_count = count + kept;
    pending->is_present |= count > 0;
    for (uint32_t i = 0; i < count; i++) {
        char letter = declaration->types[i];
        if (letter == LAPSE_LETTER_LABEL) {
            values[i].text = values[i].number ? label_text(emitter, values[i].number) : "";
            values[i].number = strlen(values[i].text);
        }
        enum lapse_wire_type type = values[i].text                  ? LAPSE_WIRE_STRING
                                    : letter == LAPSE_LETTER_DOUBLE ? LAPSE_WIRE_F64
                                    : letter == LAPSE_LETTER_SIGNED ? LAPSE_WIRE_I64
                                                                    : LAPSE_WIRE_U64;
        emitter->fields[i] = (struct lapse_field){ declaration->keys[i], field_value(emitter, type, values[i]) };
    }
    struct event *event = emit(emitter, EVENT_UNKNOWN);
    event->label = declaration->label;
    event->attributes = emitter_attributes(emitter, event->label);
    return true;
}
