/* The counters extension's callbacks. Each number in a group is a counter of its own, called "group.member". */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/catalog.h"
#include "runtime/support/trie.h"

#include <string.h>

struct registered_counter {
    struct lapse_trie_node node; /* keyed by id and domain */
    uint64_t schema;
    lapse_label label;
    bool is_delta;
};

static struct lapse_trie counters;

static uint64_t register_counter(nvtx_domain domain, const struct nvtx_counter *given)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    struct nvtx_counter copy = { 0 };
    if (!given || given->size < sizeof copy)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    if (given)
        memcpy(&copy, given, given->size < sizeof copy ? given->size - given->size % sizeof(void *) : sizeof copy);

    uint64_t id = lapse_inject_id(copy.id);
    if (lapse_trie_find(&counters, id, &target.id, sizeof target.id))
        return id;
    const char *name = copy.name ? copy.name : "";
    struct registered_counter counter = { .schema = copy.schema,
                                          .label = lapse_record_label(target.id, name, strlen(name), NULL, 0, 0),
                                          .is_delta = lapse_semantics_read(copy.semantics).is_delta };
    return lapse_trie_add(&counters, id, &target.id, sizeof target.id, &counter, sizeof counter) ? id : 0;
}

static const struct registered_counter *find(struct lapse_event_domain target, uint64_t id)
{
    const struct registered_counter *counter = lapse_trie_find(&counters, id, &target.id, sizeof target.id);
    if (!counter)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    return counter;
}

static void record(const struct registered_counter *counter, double value)
{
    if (counter->is_delta)
        lapse_record_counter_add(counter->label, value);
    else
        lapse_record_counter_set(counter->label, value);
}

static void sample_f64(nvtx_domain domain, uint64_t id, double value)
{
    const struct registered_counter *counter = find(lapse_inject_domain(domain), id);
    if (counter)
        record(counter, value);
}

static void sample_i64(nvtx_domain domain, uint64_t id, int64_t value)
{
    sample_f64(domain, id, (double)value);
}

static double as_double(const struct lapse_value *value)
{
    if (value->type == LAPSE_TYPE_F64 || value->type == LAPSE_TYPE_F32)
        return value->as.f64;
    return value->type == LAPSE_TYPE_I64 || value->type == LAPSE_TYPE_I32 ? (double)value->as.i64
                                                                          : (double)value->as.u64;
}

/* The decoder calls a value with no name "payload", and the counter's name stands in for that. */
static void name_member(struct lapse_event *event, char *name, const char *key)
{
    const char *group = lapse_record_label_name(event->label);
    size_t unnamed = strlen("payload");
    bool is_unnamed = !strncmp(key, "payload", unnamed) && (!key[unnamed] || key[unnamed] == '[');
    char *end = mempcpy(name, group, strnlen(group, LAPSE_MAX_TEXT_BYTES - LAPSE_MAX_KEY_BYTES));
    if (*group && !is_unnamed)
        *end++ = '.';
    end = stpcpy(end, is_unnamed ? key + unnamed : key);
    event->name = name;
    event->name_bytes = (size_t)(end - name);
}

static void record_group(struct lapse_event_domain target, const struct registered_counter *counter, const void *data,
                         size_t size)
{
    LAPSE_SCRATCH(scratch);
    const struct nvtx_blob blob = { counter->schema, size, data };
    const struct lapse_payload *payload = lapse_inject_decode(target, &blob, 1, &scratch);
    char *name = lapse_scratch_reserve(&scratch, LAPSE_MAX_TEXT_BYTES + sizeof ".");
    const struct lapse_fields *fields = payload && name ? &payload->fields : NULL;
    for (size_t i = 0; fields && i < fields->count; i++) {
        const struct lapse_field *field = &fields->list[i];
        const struct lapse_origin *origin = &fields->origins[i];
        if (field->value.type == LAPSE_TYPE_STRING ||
            (origin->flags & NVTX_ABI_ENTRY_ROLE_MASK) == NVTX_ABI_ENTRY_TIMESTAMP)
            continue;
        struct lapse_event event = { .label = counter->label };
        name_member(&event, name, field->key);
        lapse_record_counter_event(&event, as_double(&field->value), counter->is_delta || origin->semantics.is_delta);
    }
}

static void sample(nvtx_domain domain, uint64_t id, const void *data, size_t size)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, id);
    if (counter)
        record_group(target, counter, data, size);
}

/* A counter keeps its last value anyway, so of the reasons only "it is zero" leaves anything to record. */
static void sample_nothing(nvtx_domain domain, uint64_t id, uint8_t reason)
{
    static const uint8_t zeros[4096];
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, id);
    if (!counter || reason != NVTX_ABI_SAMPLE_ZERO)
        return;
    if (counter->schema < NVTX_ABI_FIRST_CHOSEN_ID)
        record(counter, 0);
    else
        record_group(target, counter, zeros, sizeof zeros);
}

/* A counter's record can't be backdated, so these samples all take the time of this call, in their order. */
static void submit_batch(nvtx_domain domain, const struct nvtx_counter_batch *batch)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, batch ? batch->counter : 0);
    if (!counter || !batch)
        return;
    size_t stride = lapse_inject_size_of(target, counter->schema);
    if (!stride || !batch->samples || batch->samples_size % stride) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
        return;
    }
    for (size_t offset = 0; offset < batch->samples_size; offset += stride)
        record_group(target, counter, (const char *)batch->samples + offset, stride);
}

const struct nvtx_counter_calls lapse_inject_counter_calls = {
    .register_counter = register_counter,
    .sample_i64 = sample_i64,
    .sample_f64 = sample_f64,
    .sample = sample,
    .sample_nothing = sample_nothing,
    .submit_batch = submit_batch,
};
