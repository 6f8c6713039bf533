/* The payload extension's callbacks: events that are described by blobs alone. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/clocks.h"
#include "runtime/nvtx/inject/event.h"
#include "runtime/nvtx/inject/scopes.h"

#include <lapse/recording.h>

static struct lapse_event event_of_blobs(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count,
                                         struct lapse_scratch *scratch)
{
    struct lapse_event event = { .label = target.unnamed };
    lapse_event_add_blobs(&event, target, blobs, count, scratch);
    return event;
}

/* A range keeps the name that it began with, since filters and the capture range have acted on that. A message on its
 * end is the field "message". */
static struct lapse_event changes_of_blobs(struct lapse_event_domain target, const struct nvtx_blob *blobs,
                                           size_t count, struct lapse_scratch *scratch)
{
    struct lapse_event event = { 0 };
    struct lapse_payload *payload = lapse_event_add_blobs(&event, target, blobs, count, scratch);
    if (event.name && event.field_count < LAPSE_MAX_FIELDS)
        payload->fields.list[event.field_count++] =
            (struct lapse_field){ "message", { .type = LAPSE_TYPE_STRING, .as.string = event.name } };
    else if (event.name)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return event;
}

static void mark(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = event_of_blobs(lapse_inject_domain(domain), blobs, count, &scratch);
    lapse_record_mark(&event);
}

static int push(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event_domain target = lapse_inject_domain(domain);
    struct lapse_event event = event_of_blobs(target, blobs, count, &scratch);
    return lapse_record_push_event(target.id, &event);
}

static int pop(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event_domain target = lapse_inject_domain(domain);
    struct lapse_event event = changes_of_blobs(target, blobs, count, &scratch);
    lapse_record_push_amend(target.id, &event);
    return lapse_record_pop(target.id);
}

static uint64_t start(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = event_of_blobs(lapse_inject_domain(domain), blobs, count, &scratch);
    return lapse_record_range_start(&event);
}

static void end(nvtx_domain domain, uint64_t range, const struct nvtx_blob *blobs, size_t count)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = changes_of_blobs(lapse_inject_domain(domain), blobs, count, &scratch);
    lapse_record_range_end_with(range, &event);
}

/* Python's nvtx caches the answer for each domain, so it must be yes while the capture range is yet to open, and in an
 * excluded domain that may hold that range. */
static uint8_t is_enabled(nvtx_domain domain)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    uint32_t gate = __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
    return gate & (LAPSE_GATE_RECORD | LAPSE_GATE_PAUSED) && lapse_record_needs_domain(target.id);
}

static int64_t timestamp(void)
{
    return (int64_t)lapse_now();
}

const struct nvtx_payload_calls lapse_inject_payload_calls = {
    .register_schema = lapse_inject_register_schema,
    .register_enumeration = lapse_inject_register_enumeration,
    .mark = mark,
    .push = push,
    .pop = pop,
    .start = start,
    .end = end,
    .is_enabled = is_enabled,
    .timestamp = timestamp,
    .register_clock = lapse_inject_register_clock,
    .clock_source = lapse_inject_clock_source,
    .clock_source_with = lapse_inject_clock_source_with,
    .register_scope = lapse_inject_register_scope,
    .sync_point = lapse_inject_sync_point,
    .sync_points = lapse_inject_sync_points,
    .sync_slope = lapse_inject_sync_slope,
    .submit = lapse_inject_submit,
    .submit_batch = lapse_inject_submit_batch,
};
