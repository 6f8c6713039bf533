/* The payload extension's callbacks: events that are described by blobs alone, now or after the fact. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/event.h"

#include <lapse/recording.h>

static struct lapse_event event_of_blobs(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count,
                                         struct lapse_scratch *scratch)
{
    struct lapse_event event = { .label = target.unnamed };
    lapse_event_add_blobs(&event, target, blobs, count, scratch);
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
    struct lapse_event event = event_of_blobs(target, blobs, count, &scratch);
    lapse_record_push_amend(target.id, event.fields, event.field_count);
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
    struct lapse_event event = event_of_blobs(lapse_inject_domain(domain), blobs, count, &scratch);
    lapse_record_range_end_with(range, event.fields, event.field_count);
}

/* Python's nvtx caches the answer for each domain, so it must be yes while the capture range is yet to open. */
static uint8_t is_enabled(nvtx_domain domain)
{
    (void)domain;
    lapse_inject_domain(NULL); /* waits for the recorder to start */
    uint32_t gate = __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
    return (gate & (LAPSE_GATE_RECORD | LAPSE_GATE_PAUSED)) != 0;
}

static int64_t timestamp(void)
{
    return (int64_t)lapse_now();
}

/* A trace does not keep NVTX's hierarchy of scopes, but the program needs an id to pass along. */
static uint64_t register_scope(nvtx_domain domain, const struct nvtx_scope *scope)
{
    (void)domain;
    return lapse_inject_id(scope && scope->size >= sizeof *scope ? scope->id : 0);
}

/* Moves the timestamps out of the fields, to the start and end that they give. A lone one is both. */
static bool take_times(struct lapse_fields *fields, uint64_t *start_ns, uint64_t *end_ns)
{
    size_t kept = 0;
    *start_ns = *end_ns = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct lapse_origin *origin = &fields->origins[i];
        const struct lapse_value *value = &fields->list[i].value;
        bool is_time = (origin->flags & NVTX_ABI_ENTRY_ROLE_MASK) == NVTX_ABI_ENTRY_TIMESTAMP &&
                       (value->type == LAPSE_TYPE_I64 || value->type == LAPSE_TYPE_U64);
        if (!is_time || origin->semantics.has_own_clock)
            fields->list[kept++] = fields->list[i];
        else if ((origin->flags & NVTX_ABI_ENTRY_OF_MASK) == NVTX_ABI_ENTRY_OF_END)
            *end_ns = value->as.u64;
        else
            *start_ns = value->as.u64;
    }
    fields->count = kept;
    *end_ns = *end_ns ? *end_ns : *start_ns;
    return *start_ns && *start_ns <= *end_ns;
}

static void submit_in(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = { .label = target.unnamed };
    struct lapse_payload *payload = lapse_event_add_blobs(&event, target, blobs, count, &scratch);
    if (!payload)
        return;
    uint64_t start_ns, end_ns;
    if (take_times(&payload->fields, &start_ns, &end_ns)) {
        event.field_count = payload->fields.count;
        lapse_record_interval(&event, 0, start_ns, end_ns);
    } else if (!payload->is_bad) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
    }
}

static void submit(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count)
{
    submit_in(lapse_inject_domain(domain), blobs, count);
}

static void submit_batch(nvtx_domain domain, const struct nvtx_event_batch *batch)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    size_t stride = batch ? lapse_inject_size_of(target, batch->schema) : 0;
    if (!stride || !batch->events || batch->size % stride) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
        return;
    }
    for (size_t offset = 0; offset < batch->size; offset += stride) {
        const struct nvtx_blob blobs[] = { { batch->schema, stride, (const char *)batch->events + offset },
                                           { NVTX_ABI_TYPE_REFERENCED, batch->extra_size, batch->extra } };
        submit_in(target, blobs, 2);
    }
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
    .register_scope = register_scope,
    .submit = submit,
    .submit_batch = submit_batch,
};
