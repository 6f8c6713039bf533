#include "runtime/annotate/span/nvtx.h"

#include "runtime/os/thread.h"
#include "runtime/support/scratch.h"

#include <errno.h>
#include <string.h>

static void take(struct lapse_nvtx_span *span, struct lapse_span_metadata *site, const struct lapse_field *field)
{
    if (!lapse_field_is_valid(field) || lapse_style_take(&span->style, site, field))
        return;
    if (field->value.type != LAPSE_TYPE_STRING && !strcmp(field->key, "payload"))
        span->style.event.payload = field->value;
    else
        lapse_field_set_put(&span->other_fields, field);
}

static struct lapse_annotation annotate(const struct lapse_nvtx_span *span, const struct lapse_span_metadata *site)
{
    struct lapse_annotation annotation = span->style;
    annotation.domain = site->domain;
    annotation.event.label = site->label;
    annotation.event.fields = span->other_fields.fields;
    annotation.event.field_count = span->other_fields.count;
    return annotation;
}

/* Waiting for the lock may change errno, so the first returns it and the second restores it. */
static int lock(struct lapse_nvtx_span *span)
{
    int saved_errno = errno;
    lapse_os_lock(&span->lock);
    return saved_errno;
}

static void unlock(struct lapse_nvtx_span *span, int saved_errno)
{
    lapse_os_unlock(&span->lock);
    errno = saved_errno;
}

void lapse_nvtx_record(struct lapse_nvtx_span *span, struct lapse_span_metadata *site, const struct lapse_field *fields,
                       size_t count)
{
    int saved_errno = lock(span);
    for (size_t i = 0; i < count; i++)
        take(span, site, &fields[i]);
    unlock(span, saved_errno);
}

struct lapse_tool_handle lapse_nvtx_enter(struct lapse_nvtx_span *span, const struct lapse_span_metadata *site)
{
    int saved_errno = lock(span);
    struct lapse_annotation annotation = annotate(span, site);
    struct lapse_tool_handle turn = lapse_forward_range_start(&annotation);
    unlock(span, saved_errno);
    return turn;
}

void lapse_nvtx_exit(struct lapse_nvtx_span *span, const struct lapse_span_metadata *site,
                     struct lapse_tool_handle turn)
{
    int saved_errno = lock(span);
    size_t left_out = span->style.event.payload.type ? span->other_fields.count : 0;
    lapse_forward_range_end(site->domain, turn, span->other_fields.fields, left_out);
    unlock(span, saved_errno);
}

void lapse_nvtx_close(struct lapse_nvtx_span *span)
{
    lapse_field_set_free(&span->other_fields);
}

static bool is_message(const struct lapse_field *field)
{
    return field->key && field->value.type == LAPSE_TYPE_STRING && field->value.as.string &&
           !strcmp(field->key, "message");
}

void lapse_nvtx_event(struct lapse_span_metadata *site, const struct lapse_field *fields, size_t count)
{
    struct lapse_nvtx_span event = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (is_message(&fields[i])) {
            event.style.event.name = fields[i].value.as.string;
            event.style.event.name_bytes = lapse_value_text_bytes(&fields[i].value);
        } else {
            take(&event, site, &fields[i]);
        }
    }
    struct lapse_annotation annotation = annotate(&event, site);
    lapse_forward_mark(&annotation);
    lapse_nvtx_close(&event);
}
