/* A value that cannot be read is null, and is counted as a bad attribute. */
#include "tool/read/perfetto/annotations.h"

#include <stdio.h>
#include <string.h>

/* Each level copies the bytes of those below it. */
enum { DEEPEST = 16 };

struct annotation_reader {
    struct argument_reader *arguments;
    struct packet_reader *packets;
    const struct packet_sequence *sequence;
};

static void put_text(const struct annotation_reader *reader, const char *text)
{
    size_t bytes = strlen(text);
    arguments_value(reader->arguments,
                    &(struct argument){ { LAPSE_TYPE_STRING, (uint32_t)bytes, .as.string = text }, text, bytes });
}

/* A number needs its text only within a list. */
static void put(const struct annotation_reader *reader, struct lapse_value value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "null";
    if (value.type == LAPSE_TYPE_U64 && value.as.i64 >= 0)
        value.type = LAPSE_TYPE_I64;
    if (value.type == LAPSE_TYPE_BOOL)
        g_strlcpy(text, value.as.u64 ? "true" : "false", sizeof text);
    else if (value.type == LAPSE_TYPE_F64 && reader->arguments->depth)
        g_ascii_formatd(text, sizeof text, "%.15g", value.as.f64);
    else if (value.type == LAPSE_TYPE_I64 && reader->arguments->depth)
        snprintf(text, sizeof text, "%" G_GINT64_FORMAT, value.as.i64);
    else if (value.type == LAPSE_TYPE_U64)
        snprintf(text, sizeof text, "%" G_GUINT64_FORMAT, value.as.u64);
    arguments_value(reader->arguments, &(struct argument){ value, text, strlen(text) });
}

static void put_unreadable(const struct annotation_reader *reader)
{
    reader->arguments->import->model->problems[PROBLEM_BAD_ATTRIBUTES]++;
    put(reader, (struct lapse_value){ 0 });
}

static void put_key(const struct annotation_reader *reader, const char *key)
{
    arguments_key(reader->arguments, key, strlen(key));
}

static const void *unpack(const struct annotation_reader *reader, const ProtobufCMessageDescriptor *type,
                          ProtobufCBinaryData bytes)
{
    return reader->arguments->depth < DEEPEST ? packets_unpack(reader->packets, type, bytes) : NULL;
}

static void put_nested(const struct annotation_reader *reader, ProtobufCBinaryData bytes) // NOLINT(misc-no-recursion)
{
    const Perfetto__NestedValue *nested = unpack(reader, &perfetto__nested_value__descriptor, bytes);
    if (!nested || nested->n_keys != nested->n_members) {
        put_unreadable(reader);
    } else if (nested->value_case == PERFETTO__NESTED_VALUE__VALUE_INTEGER) {
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = nested->integer });
    } else if (nested->value_case == PERFETTO__NESTED_VALUE__VALUE_REAL) {
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = nested->real });
    } else if (nested->value_case == PERFETTO__NESTED_VALUE__VALUE_TRUTH) {
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_BOOL, .as.u64 = nested->truth != 0 });
    } else if (nested->value_case == PERFETTO__NESTED_VALUE__VALUE_TEXT) {
        put_text(reader, nested->text);
    } else {
        arguments_open(reader->arguments, nested->n_items > 0);
        for (size_t i = 0; i < nested->n_items; i++)
            put_nested(reader, nested->items[i]);
        for (size_t i = 0; i < nested->n_members && !nested->n_items; i++) {
            put_key(reader, nested->keys[i]);
            put_nested(reader, nested->members[i]);
        }
        arguments_close(reader->arguments);
    }
}

static void put_name(const struct annotation_reader *reader, const Perfetto__Annotation *annotation)
{
    const struct interned_entry *entry =
        annotation && annotation->has_name_id
            ? sequence_find(reader->sequence, INTERNED_ANNOTATION_NAME, annotation->name_id)
            : NULL;
    put_key(reader, entry ? entry->string->text : annotation && annotation->name ? annotation->name : "");
}

static void put_scalar(const struct annotation_reader *reader, const Perfetto__Annotation *annotation)
{
    char pointer[24];
    const struct interned_entry *entry;
    switch (annotation->value_case) {
    case PERFETTO__ANNOTATION__VALUE_TRUTH:
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_BOOL, .as.u64 = annotation->truth != 0 });
        break;
    case PERFETTO__ANNOTATION__VALUE_NATURAL:
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = annotation->natural });
        break;
    case PERFETTO__ANNOTATION__VALUE_INTEGER:
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = annotation->integer });
        break;
    case PERFETTO__ANNOTATION__VALUE_REAL:
        put(reader, (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = annotation->real });
        break;
    case PERFETTO__ANNOTATION__VALUE_TEXT:
    case PERFETTO__ANNOTATION__VALUE_JSON:
        put_text(reader, annotation->text);
        break;
    case PERFETTO__ANNOTATION__VALUE_POINTER:
        snprintf(pointer, sizeof pointer, "0x%" G_GINT64_MODIFIER "x", annotation->pointer);
        put_text(reader, pointer);
        break;
    case PERFETTO__ANNOTATION__VALUE_TEXT_ID:
        if ((entry = sequence_find(reader->sequence, INTERNED_ANNOTATION_TEXT, annotation->text_id)))
            put_text(reader, entry->text);
        else
            put_unreadable(reader);
        break;
    default:
        put(reader, (struct lapse_value){ 0 });
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_value(const struct annotation_reader *reader, const Perfetto__Annotation *annotation)
{
    if (!annotation) {
        put_unreadable(reader);
    } else if (annotation->value_case == PERFETTO__ANNOTATION__VALUE_NESTED) {
        put_nested(reader, annotation->nested);
    } else if (annotation->n_items || annotation->n_members) {
        bool is_list = annotation->n_items > 0;
        const ProtobufCBinaryData *parts = is_list ? annotation->items : annotation->members;
        arguments_open(reader->arguments, is_list);
        for (size_t i = 0; i < (is_list ? annotation->n_items : annotation->n_members); i++) {
            const Perfetto__Annotation *part = unpack(reader, &perfetto__annotation__descriptor, parts[i]);
            if (!is_list)
                put_name(reader, part);
            put_value(reader, part);
        }
        arguments_close(reader->arguments);
    } else {
        put_scalar(reader, annotation);
    }
}

void annotations_read(struct argument_reader *arguments, struct packet_reader *packets,
                      const struct packet_sequence *sequence, const Perfetto__Event *event)
{
    struct annotation_reader reader = { arguments, packets, sequence };
    for (size_t i = 0; i < event->n_annotations; i++) {
        put_name(&reader, event->annotations[i]);
        put_value(&reader, event->annotations[i]);
    }
}
