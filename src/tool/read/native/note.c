/* Finds labels, and gathers attribute records into the attributes of an event. */
#include "tool/read/native/pass.h"

#include <string.h>

enum { SLAB_BYTES = 256 << 10 };

uint32_t label_find(struct pass *pass, struct stream *stream, uint64_t id)
{
    if (id < stream->label_count && stream->labels[id] != NO_ID)
        return stream->labels[id];
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(stream->other_labels, number_key(id)));
    if (found)
        return found - 1;
    /* Two streams' lost names need not be the same name, even if their ids are. */
    g_autofree char *name = pass->catalog->streams->len > 1
                                ? g_strdup_printf("#%u.%" G_GUINT64_FORMAT, stream->index + 1, id)
                                : g_strdup_printf("#%" G_GUINT64_FORMAT, id);
    uint32_t label = model_add_label(pass->model, model_add_name(pass->model, 0, name, strlen(name)), NULL, 0, 0);
    g_hash_table_insert(stream->other_labels, number_key(id), GUINT_TO_POINTER(label + 1));
    pass->missing_names++;
    pass->model->problems[PROBLEM_MISSING_NAMES]++;
    return label;
}

/* A batch ends once it has needed a second slab. Nothing that is asked for is larger than one. */
static void *slab_take(struct pass *pass, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    if (bytes > SLAB_BYTES - pass->slab_used) {
        g_ptr_array_add(pass->slabs, g_malloc(SLAB_BYTES));
        pass->slab_used = 0;
    }
    pass->slab_used += bytes;
    return (char *)pass->slabs->pdata[pass->slabs->len - 1] + pass->slab_used - bytes;
}

void slabs_reset(struct pass *pass)
{
    if (!pass->slabs->len)
        g_ptr_array_add(pass->slabs, g_malloc(SLAB_BYTES));
    g_ptr_array_set_size(pass->slabs, 1);
    pass->slab_used = 0;
}

void note_clear(struct note *note)
{
    memset(note, 0, offsetof(struct note, fields));
}

static struct lapse_value value_of(struct pass *pass, const struct lapse_record *record)
{
    struct lapse_value value = { .type = record->values[1].number };
    if (record->values[1].number == LAPSE_WIRE_STRING) {
        char *copy = slab_take(pass, record->values[2].number + 1);
        memcpy(copy, record->values[2].text, record->values[2].number);
        copy[record->values[2].number] = 0;
        value.as.string = copy;
        value.string_bytes = (uint32_t)record->values[2].number;
    } else if (record->values[1].number == LAPSE_WIRE_F64 || record->values[1].number == LAPSE_WIRE_F32) {
        value.as.f64 = record->values[2].real;
    } else {
        value.as.u64 = record->values[2].number;
    }
    return value;
}

static const char *key_of(struct pass *pass, struct stream *stream, uint64_t id)
{
    struct note *note = &pass->note;
    if (id == LAPSE_KEY_PAYLOAD)
        return pass->payload_key;
    if (id != LAPSE_KEY_INLINE || !note->ends_with_name)
        return model_name(pass->model, model_label(pass->model, label_find(pass, stream, id))->name)->text;
    const char *key = model_text(pass->model, note->name, note->name_bytes);
    note->name = note->earlier_name;
    note->name_bytes = note->earlier_name_bytes;
    return key;
}

bool note_add(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    struct note *note = &pass->note;
    if (record_text_bytes(record) > LAPSE_MAX_TEXT_BYTES)
        return pass_refuse(pass, cursor, "a name or string of more bytes", LAPSE_MAX_TEXT_BYTES);
    if (record->kind == LAPSE_RECORD_NAME) {
        note->earlier_name = note->name;
        note->earlier_name_bytes = note->name_bytes;
        note->name = record->values[0].text;
        note->name_bytes = record->values[0].number;
    } else if (record->kind == LAPSE_RECORD_CATEGORY) {
        note->has_category = true;
        note->category = (uint32_t)record->values[0].number;
    } else if (record->kind == LAPSE_RECORD_COLOR) {
        note->color = (uint32_t)record->values[0].number | (record->values[0].number >> 24 ? 0 : 0xFF000000U);
    } else if (note->field_count < LAPSE_MAX_FIELDS) {
        const char *key = key_of(pass, cursor->stream, record->values[0].number);
        note->fields[note->field_count++] = (struct lapse_field){ key, value_of(pass, record) };
    } else {
        return pass_refuse(pass, cursor, "an event with more fields", LAPSE_MAX_FIELDS);
    }
    note->is_present |= record->kind != LAPSE_RECORD_NAME;
    note->ends_with_name = record->kind == LAPSE_RECORD_NAME;
    return true;
}

uint32_t label_rename(struct model *model, uint32_t label, const char *name, size_t name_bytes)
{
    const struct label *site = model_label(model, label);
    uint32_t renamed = model_add_name(model, model_name(model, site->name)->domain, name, name_bytes);
    return model_add_label(model, renamed, site->file, site->line, site->level);
}

uint32_t note_label(struct pass *pass, struct stream *stream, uint64_t id)
{
    uint32_t label = label_find(pass, stream, id);
    return pass->note.name ? label_rename(pass->model, label, pass->note.name, pass->note.name_bytes) : label;
}

static const char *category_text(struct model *model, struct stream *stream, uint32_t label, uint32_t number)
{
    uint64_t domain = label == NO_ID ? 0 : model_name(model, model_label(model, label)->name)->domain;
    const char *text = g_hash_table_lookup(stream->categories, number_key(domain << 32 | number));
    if (!text) {
        g_autofree char *digits = g_strdup_printf("%u", number);
        text = model_text(model, digits, strlen(digits));
        g_hash_table_insert(stream->categories, number_key(domain << 32 | number), (void *)text);
    }
    return text;
}

const struct attributes *note_take(struct pass *pass, struct stream *stream, uint32_t label)
{
    struct note *note = &pass->note;
    if (!note->is_present)
        return NULL;
    size_t field_bytes = note->field_count * sizeof *note->fields;
    struct attributes *attributes = slab_take(pass, sizeof *attributes + field_bytes);
    *attributes = (struct attributes){
        .category = note->has_category ? category_text(pass->model, stream, label, note->category) : NULL,
        .color = note->color,
        .field_count = note->field_count,
        .fields = memcpy(attributes + 1, note->fields, field_bytes),
    };
    note_clear(note);
    return attributes;
}
