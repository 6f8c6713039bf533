/* Writes a line for each event, and for each span's creation and close:
 *
 *     14:03:07.052311Z  INFO 4242 request{id=7}:query{rows=42}: db: retry attempt=2
 *
 * That is the time in UTC, the level, the thread, the spans, the target, and what happened. A line is one write of at
 * most PIPE_BUF bytes, so the lines of threads and processes never mix. */
#include "runtime/os/log.h"
#include "runtime/annotate/span/field_set.h"
#include "runtime/os/clock.h"
#include "runtime/os/thread.h"
#include "runtime/support/text.h"

#include <inttypes.h>
#include <lapse/layer.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 4096, ANCESTRY_BYTES = 320, SECONDS_A_DAY = 86400 };

static const char ellipsis[] = "...";

struct logged_span {
    atomic_uint lock; /* guards `fields` */
    struct lapse_field_set fields;
    const char *name;
    char ancestry[ANCESTRY_BYTES]; /* the spans above it when it was created, each followed by a colon */
};

__attribute__((format(printf, 2, 3))) static void put_format(struct lapse_builder *line, const char *format, ...)
{
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lapse_builder_puts(line, text);
}

/* The program's text must not start a line or send the terminal a command. C2 80 to C2 9F are the C1 controls. */
static void put_escaped(struct lapse_builder *line, const char *text, size_t bytes, bool is_quoted)
{
    for (size_t i = 0; i < bytes && !line->is_cut; i++) {
        uint8_t byte = (uint8_t)text[i];
        if (byte == 0xC2 && i + 1 < bytes && ((uint8_t)text[i + 1] & 0xE0) == 0x80)
            put_format(line, "\\u%04x", (uint8_t)text[++i]);
        else if (byte == '\n')
            lapse_builder_puts(line, "\\n");
        else if (byte < ' ' || byte == 0x7F)
            put_format(line, "\\x%02x", byte);
        else if (is_quoted && (byte == '"' || byte == '\\'))
            put_format(line, "\\%c", byte);
        else
            lapse_builder_append(line, &text[i], 1);
    }
}

static void put_name(struct lapse_builder *line, const char *name)
{
    put_escaped(line, name, strlen(name), false);
}

static void put_value(struct lapse_builder *line, const struct lapse_value *value)
{
    switch (value->type) {
    case LAPSE_TYPE_I64:
    case LAPSE_TYPE_I32:
        put_format(line, "%" PRId64, value->as.i64);
        break;
    case LAPSE_TYPE_U64:
    case LAPSE_TYPE_U32:
        put_format(line, "%" PRIu64, value->as.u64);
        break;
    case LAPSE_TYPE_F64:
    case LAPSE_TYPE_F32:
        put_format(line, "%.*g", value->type == LAPSE_TYPE_F64 ? 15 : 7, value->as.f64);
        break;
    case LAPSE_TYPE_BOOL:
        lapse_builder_puts(line, value->as.u64 ? "true" : "false");
        break;
    default:
        lapse_builder_puts(line, "\"");
        put_escaped(line, value->as.string, lapse_value_text_bytes(value), true);
        lapse_builder_puts(line, "\"");
    }
}

static void put_fields(struct lapse_builder *line, const char *opening, const struct lapse_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!lapse_field_is_valid(&fields[i]))
            continue;
        lapse_builder_puts(line, opening);
        opening = " ";
        put_name(line, fields[i].key);
        lapse_builder_puts(line, "=");
        put_value(line, &fields[i].value);
    }
}

static void put_span(struct lapse_builder *line, struct logged_span *span)
{
    lapse_builder_puts(line, span->ancestry);
    put_name(line, span->name);
    lapse_os_lock(&span->lock);
    put_fields(line, "{", span->fields.fields, span->fields.count);
    lapse_builder_puts(line, span->fields.count ? "}:" : ":");
    lapse_os_unlock(&span->lock);
}

static void write_line(const struct lapse_layer_call *call, struct logged_span *span, const char *what,
                       size_t field_count)
{
    static const char *const levels[] = { "TRACE", "DEBUG", "INFO", "WARN", "ERROR" };
    uint64_t now_us = lapse_os_clock_sync().wall_ns / 1000;
    int seconds = (int)(now_us / 1000000 % SECONDS_A_DAY);
    char text[LINE_BYTES];
    struct lapse_builder line = { .text = text, .capacity = sizeof text - sizeof ellipsis };
    put_format(&line, "%02d:%02d:%02d.%06dZ %5s %" PRIu32 " ", seconds / 3600, seconds / 60 % 60, seconds % 60,
               (int)(now_us % 1000000), levels[call->level - LAPSE_LEVEL_TRACE], lapse_os_thread_id());
    if (span) {
        put_span(&line, span);
        lapse_builder_puts(&line, " ");
    }
    put_name(&line, call->target);
    lapse_builder_puts(&line, *call->target ? ": " : "");
    put_name(&line, what);
    put_fields(&line, " ", call->fields, field_count);
    line.capacity = sizeof text;
    lapse_builder_puts(&line, line.is_cut ? "...\n" : "\n");
    lapse_os_log(text, line.bytes);
}

/* Keeps the innermost spans when there is no room for all. */
LAPSE_NOINLINE static void inherit(struct logged_span *span, struct logged_span *parent)
{
    char text[LINE_BYTES];
    struct lapse_builder line = { .text = text, .capacity = sizeof text };
    put_span(&line, parent);
    size_t start = line.bytes < ANCESTRY_BYTES ? 0 : line.bytes - (ANCESTRY_BYTES - sizeof ellipsis);
    while (start < line.bytes && ((uint8_t)line.text[start] & 0xC0) == 0x80)
        start++;
    memcpy(stpcpy(span->ancestry, start ? ellipsis : ""), line.text + start, line.bytes - start);
}

static void on_record(const struct lapse_layer_call *call)
{
    struct logged_span *span = call->storage;
    lapse_os_lock(&span->lock);
    for (size_t i = 0; i < call->field_count; i++)
        lapse_field_set_put(&span->fields, &call->fields[i]);
    lapse_os_unlock(&span->lock);
}

static void on_new(const struct lapse_layer_call *call)
{
    struct logged_span *span = call->storage;
    span->name = call->name;
    if (call->parent_storage)
        inherit(span, call->parent_storage);
    on_record(call);
    write_line(call, span, "new", 0);
}

static void on_close(const struct lapse_layer_call *call)
{
    struct logged_span *span = call->storage;
    write_line(call, span, "close", 0);
    lapse_field_set_free(&span->fields);
}

static void on_event(const struct lapse_layer_call *call)
{
    write_line(call, call->parent_storage, call->name, call->field_count);
}

int lapse_layer_add_log(const char *filter)
{
    struct lapse_layer layer =
        LAPSE_LAYER(.filter = filter, .storage_bytes = sizeof(struct logged_span), .on_new = on_new,
                    .on_record = on_record, .on_close = on_close, .on_event = on_event);
    return lapse_layer_add(&layer);
}
