/* Deferred events: marks and ranges that the program submits afterwards, with their times inside their payloads. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/clocks.h"
#include "runtime/nvtx/inject/event.h"
#include "runtime/nvtx/inject/scopes.h"
#include "runtime/os/process.h"

/* A schema that doesn't say what it is gives a range if it has two time stamps, and a mark if it has one. */
static enum lapse_deferred_form form_of(uint32_t event_kind, bool has_two_stamps)
{
    switch (event_kind) {
    case NVTX_ABI_EVENT_MARK:
        return LAPSE_DEFERRED_MARK;
    case NVTX_ABI_EVENT_PUSH:
        return LAPSE_DEFERRED_PUSH;
    case NVTX_ABI_EVENT_POP:
        return LAPSE_DEFERRED_POP;
    case NVTX_ABI_EVENT_START:
        return LAPSE_DEFERRED_START;
    case NVTX_ABI_EVENT_END:
        return LAPSE_DEFERRED_END;
    case NVTX_ABI_EVENT_PUSH_POP:
        return LAPSE_DEFERRED_PARENTS_FIRST;
    case NVTX_ABI_EVENT_START_END:
        return LAPSE_DEFERRED_RANGE;
    default:
        return has_two_stamps ? LAPSE_DEFERRED_RANGE : LAPSE_DEFERRED_MARK;
    }
}

/* In NVTX's order of precedence. */
static uint64_t scope_of(const struct lapse_circumstances *known, const struct lapse_stamp *stamp, uint64_t of_batch)
{
    if (stamp->semantics && stamp->semantics->scope)
        return stamp->semantics->scope;
    return known->scope ? known->scope : of_batch ? of_batch : known->implied_scope;
}

static struct lapse_venue venue_of(struct lapse_event_domain target, const struct lapse_circumstances *known,
                                   uint64_t scope)
{
    lapse_label track = lapse_inject_scope_path(target, scope);
    if (!track && known->process && known->process != lapse_os_process_id())
        track = lapse_inject_thread_path(target, known->process, known->thread);
    return (struct lapse_venue){ track, (uint32_t)known->thread };
}

static void remove_stamps(struct lapse_fields *fields)
{
    size_t kept = 0;
    for (size_t i = 0; i < fields->count; i++)
        if (!lapse_is_stamp(fields->origins[i].flags))
            fields->list[kept++] = fields->list[i];
    fields->count = kept;
}

static bool time_of(struct lapse_event_domain target, const struct lapse_stamp *stamp, uint64_t clock, uint64_t scope,
                    uint64_t *time_ns)
{
    clock = stamp->semantics && stamp->semantics->clock ? stamp->semantics->clock : clock;
    return lapse_inject_time(target, clock, scope, stamp->time, time_ns);
}

static void submit(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count, uint64_t batch_scope)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = { .label = target.unnamed };
    struct lapse_payload *payload = lapse_event_add_blobs(&event, target, blobs, count, &scratch);
    if (!payload)
        return;
    const struct lapse_circumstances *known = &payload->fields.circumstances;
    const struct lapse_stamp *first = known->start.is_given ? &known->start : &known->end;
    bool has_two_stamps = known->start.is_given && known->end.is_given;
    enum lapse_deferred_form form =
        form_of(first->is_given ? lapse_inject_event_kind(target, blobs, count) : 0, has_two_stamps);
    bool has_length = form == LAPSE_DEFERRED_PARENTS_FIRST || form == LAPSE_DEFERRED_RANGE;
    if (!first->is_given || (has_length && !has_two_stamps)) {
        if (!payload->is_bad)
            lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
        return;
    }

    /* An end that names no clock is on its start's. */
    uint64_t scope = scope_of(known, first, batch_scope), clock = first->semantics ? first->semantics->clock : 0;
    uint64_t start_ns, end_ns = 0;
    if (!time_of(target, first, clock, scope, &start_ns) ||
        (has_length && !time_of(target, &known->end, clock, scope, &end_ns))) {
        lapse_record_mistake(LAPSE_MISTAKE_UNKNOWN_TIME);
        return;
    }
    remove_stamps(&payload->fields);
    event.field_count = payload->fields.count;
    if (has_length && end_ns < start_ns)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
    else
        lapse_record_deferred(&event, form, venue_of(target, known, scope), start_ns,
                              has_length ? end_ns : known->range);
}

void lapse_inject_submit(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count)
{
    submit(lapse_inject_domain(domain), blobs, count, 0);
}

/* A reader sorts the events, so the batch's flags, which say how they are sorted, don't matter. */
void lapse_inject_submit_batch(nvtx_domain domain, const struct nvtx_event_batch *batch)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    size_t stride = batch ? lapse_inject_size_of(target, batch->schema) : 0;
    if (!stride || (batch->size && !batch->events) || batch->size % stride) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
        return;
    }
    for (size_t offset = 0; offset < batch->size; offset += stride) {
        const struct nvtx_blob blobs[] = { { batch->schema, stride, (const char *)batch->events + offset },
                                           { NVTX_ABI_TYPE_REFERENCED, batch->extra_size, batch->extra } };
        submit(target, blobs, 2, batch->scope);
    }
}
