/* The counters extension's callbacks. Each number in a group is a counter of its own, called "group.member".
 *
 * A sample is scaled here, and carries its unit and its scope's path as fields. Where several scopes have a counter of
 * one name, the path is added to the name too, as in "temperature (GPU[1])", so that they are separate series. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/catalog.h"
#include "runtime/nvtx/inject/clocks.h"
#include "runtime/nvtx/inject/scalar.h"
#include "runtime/nvtx/inject/scopes.h"
#include "runtime/os/thread.h"
#include "runtime/support/trie.h"

#include <string.h>

/* The counters that have one name. */
struct counter_family {
    struct lapse_trie_node node; /* keyed by the name's label */
    lapse_label first_path;
    atomic_bool has_other_paths;
};

/* A counter's name is settled by its first sample, and stays. */
enum counter_naming { NAMING_UNSETTLED, NAMING_BARE, NAMING_WITH_PATH };

struct registered_counter {
    struct lapse_trie_node node; /* keyed by id and domain */
    uint64_t schema;
    uint64_t scope;
    struct lapse_semantics semantics;
    const struct counter_family *family;
    lapse_label label;
    lapse_label path; /* of its scope, or 0 */
    bool is_plain;    /* it has no scope, unit or scale */
    atomic_uchar naming;
};

/* One number of a sample. */
struct counter_reading {
    double value;
    uint64_t type;
    const char *key;                         /* of its member; NULL if the counter is one number */
    const struct lapse_semantics *semantics; /* of its member, or NULL */
    lapse_label path;                        /* of a scope that this sample alone names, or 0 */
    uint64_t time_ns;                        /* 0 for now */
};

static struct lapse_trie counters, families;

static const struct counter_family *join_family(lapse_label label, lapse_label path)
{
    struct counter_family *family =
        lapse_trie_add(&families, label, "", 0, &(struct counter_family){ .first_path = path }, sizeof *family);
    if (family && family->first_path != path)
        family->has_other_paths = true;
    return family;
}

static lapse_label label_of(struct lapse_event_domain target, const char *text)
{
    return lapse_record_label(target.id, text ? text : "", lapse_text_bytes(text), NULL, 0, 0);
}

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
    struct registered_counter counter = { .schema = copy.schema,
                                          .scope = copy.scope,
                                          .semantics = lapse_semantics_read(copy.semantics),
                                          .label = label_of(target, copy.name),
                                          .path = lapse_inject_scope_path(target, copy.scope) };
    struct lapse_semantics *semantics = &counter.semantics;
    if (semantics->has_unsupported)
        lapse_record_mistake(LAPSE_MISTAKE_UNSUPPORTED);
    if (semantics->unit)
        semantics->unit = lapse_record_label_name(label_of(target, semantics->unit));
    counter.is_plain = !counter.path && !lapse_inject_scope_is_thread(copy.scope) && !semantics->unit &&
                       !(semantics->scale_numerator > 0) && !(semantics->counter_flags & NVTX_ABI_COUNTER_NORMALIZED);
    counter.family = join_family(counter.label, counter.path);
    return counter.family && lapse_trie_add(&counters, id, &target.id, sizeof target.id, &counter, sizeof counter) ? id
                                                                                                                   : 0;
}

static struct registered_counter *find(struct lapse_event_domain target, uint64_t id)
{
    struct registered_counter *counter = lapse_trie_find(&counters, id, &target.id, sizeof target.id);
    if (!counter) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    } else if (LAPSE_UNLIKELY(counter->naming == NAMING_UNSETTLED)) {
        atomic_compare_exchange_strong(&counter->naming, &(unsigned char){ NAMING_UNSETTLED },
                                       counter->family->has_other_paths ? NAMING_WITH_PATH : NAMING_BARE);
    }
    return counter;
}

static bool is_delta(uint64_t counter_flags)
{
    return (counter_flags & NVTX_ABI_COUNTER_VALUE_MASK) == NVTX_ABI_COUNTER_DELTA;
}

/* A signed type's lowest value stands for -1, as the next does. */
static double normalized(double value, uint64_t type)
{
    const struct lapse_scalar *scalar = lapse_scalar_of(type);
    if (!scalar || scalar->form > LAPSE_SCALAR_UNSIGNED || scalar->bytes > sizeof(uint64_t))
        return value;
    value /= (double)(UINT64_MAX >> (64 - 8 * scalar->bytes + (scalar->form == LAPSE_SCALAR_SIGNED)));
    return value < -1 ? -1 : value;
}

/* What a member's semantics say goes before what its group's do. */
static struct lapse_semantics semantics_of(const struct registered_counter *counter, const struct lapse_semantics *own)
{
    struct lapse_semantics merged = counter->semantics;
    if (!own)
        return merged;
    if (own->counter_flags & NVTX_ABI_COUNTER_VALUE_MASK)
        merged.counter_flags &= ~(uint64_t)NVTX_ABI_COUNTER_VALUE_MASK;
    merged.counter_flags |= own->counter_flags;
    merged.unit = own->unit ? own->unit : merged.unit;
    if (own->scale_numerator > 0) {
        merged.scale_numerator = own->scale_numerator;
        merged.scale_denominator = own->scale_denominator;
    }
    return merged;
}

/* The decoder calls a value with no name "payload", and the counter's name stands in for that. */
static void add_member_name(struct lapse_builder *name, const char *key)
{
    size_t unnamed = strlen("payload");
    bool is_unnamed = !strncmp(key, "payload", unnamed) && (!key[unnamed] || key[unnamed] == '[');
    lapse_builder_puts(name, name->bytes && !is_unnamed ? "." : "");
    lapse_builder_puts(name, is_unnamed ? key + unnamed : key);
}

static struct lapse_field text_field(const char *key, const char *text)
{
    return (struct lapse_field){ key, { .type = LAPSE_TYPE_STRING, .as.string = text } };
}

static void record(struct lapse_event_domain target, const struct registered_counter *counter,
                   const struct counter_reading *reading)
{
    lapse_label varying_path = reading->path;
    if (!varying_path && lapse_inject_scope_is_thread(counter->scope))
        varying_path = lapse_inject_thread_path(target, 0, lapse_os_thread_id());
    lapse_label path = varying_path ? varying_path : counter->path;
    if (reading->semantics && reading->semantics->scope && !reading->path)
        path = lapse_inject_scope_path(target, reading->semantics->scope);
    const char *group = lapse_record_label_name(counter->label), *path_text = lapse_record_label_name(path);

    LAPSE_SCRATCH(scratch);
    struct lapse_builder name = lapse_scratch_builder(&scratch, strlen(group) + lapse_text_bytes(reading->key) +
                                                                    strlen(path_text) + sizeof ". (no scope)");
    lapse_builder_puts(&name, group);
    if (reading->key)
        add_member_name(&name, reading->key);
    if (varying_path || counter->naming == NAMING_WITH_PATH) {
        lapse_builder_puts(&name, " (");
        lapse_builder_puts(&name, path ? path_text : "no scope");
        lapse_builder_puts(&name, ")");
    }

    struct lapse_semantics semantics = semantics_of(counter, reading->semantics);
    struct lapse_field fields[2];
    struct lapse_event event = {
        .label = counter->label, .name = name.text, .name_bytes = name.bytes, .fields = fields
    };
    if (semantics.unit)
        fields[event.field_count++] = text_field("unit", semantics.unit);
    if (path)
        fields[event.field_count++] = text_field("scope", path_text);
    double value = semantics.counter_flags & NVTX_ABI_COUNTER_NORMALIZED ? normalized(reading->value, reading->type)
                                                                         : reading->value;
    if (semantics.scale_numerator > 0)
        value = value * semantics.scale_numerator / semantics.scale_denominator;
    if (reading->time_ns)
        lapse_record_deferred_sample(&event, reading->time_ns, value, is_delta(semantics.counter_flags));
    else
        lapse_record_counter_event(&event, value, is_delta(semantics.counter_flags));
}

static void record_number(struct lapse_event_domain target, const struct registered_counter *counter, double value)
{
    if (LAPSE_UNLIKELY(!counter->is_plain || counter->naming != NAMING_BARE))
        record(target, counter, &(struct counter_reading){ .value = value, .type = counter->schema });
    else if (is_delta(counter->semantics.counter_flags))
        lapse_record_counter_add(counter->label, value);
    else
        lapse_record_counter_set(counter->label, value);
}

static void sample_f64(nvtx_domain domain, uint64_t id, double value)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, id);
    if (counter)
        record_number(target, counter, value);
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

/* A sample whose clock is unknown is counted, and takes the time of the call. */
static uint64_t time_of(struct lapse_event_domain target, const struct registered_counter *counter,
                        const struct lapse_stamp *stamp, uint64_t scope)
{
    uint64_t clock = stamp->semantics && stamp->semantics->clock ? stamp->semantics->clock : counter->semantics.clock;
    uint64_t time_ns = 0;
    if (!stamp->is_given || lapse_inject_time(target, clock, scope ? scope : counter->scope, stamp->time, &time_ns))
        return time_ns;
    lapse_record_mistake(LAPSE_MISTAKE_UNKNOWN_TIME);
    return 0;
}

/* `stamp` is NULL for a sample of this moment. One that is not given leaves it to the sample's own. */
static void record_group(struct lapse_event_domain target, const struct registered_counter *counter, const void *data,
                         size_t size, const struct lapse_stamp *stamp)
{
    LAPSE_SCRATCH(scratch);
    const struct nvtx_blob blob = { counter->schema, size, data };
    const struct lapse_payload *payload = lapse_inject_decode(target, &blob, 1, &scratch);
    if (!payload)
        return;
    const struct lapse_fields *fields = &payload->fields;
    const struct lapse_circumstances *known = &fields->circumstances;
    lapse_label path = lapse_inject_scope_path(target, known->scope);
    path = path ? path : lapse_inject_thread_path(target, known->process, known->thread);
    uint64_t time_ns = stamp ? time_of(target, counter, stamp->is_given ? stamp : &known->start, known->scope) : 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct lapse_field *field = &fields->list[i];
        const struct lapse_origin *origin = &fields->origins[i];
        bool is_place = origin->type >= NVTX_ABI_TYPE_SCOPE && origin->type <= NVTX_ABI_TYPE_TID64;
        if (field->value.type != LAPSE_TYPE_STRING && !lapse_is_stamp(origin->flags) && !is_place)
            record(target, counter,
                   &(struct counter_reading){ as_double(&field->value), origin->type, field->key, origin->semantics,
                                              path, time_ns });
    }
}

static void sample(nvtx_domain domain, uint64_t id, const void *data, size_t size)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, id);
    if (counter)
        record_group(target, counter, data, size, NULL);
}

/* A counter keeps its last value until the next, which is right for "unchanged", but can't show "unavailable". */
static void sample_nothing(nvtx_domain domain, uint64_t id, uint8_t reason)
{
    static const uint8_t zeros[4096];
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, id);
    if (!counter || reason != NVTX_ABI_SAMPLE_ZERO)
        return;
    if (counter->schema < NVTX_ABI_FIRST_CHOSEN_ID)
        record_number(target, counter, 0);
    else
        record_group(target, counter, zeros, sizeof zeros, NULL);
}

static bool has_even_steps(const struct nvtx_counter_batch *batch)
{
    return batch->flags & (NVTX_ABI_BATCH_FROM_FIRST | NVTX_ABI_BATCH_UP_TO_LAST);
}

static struct lapse_stamp stamp_in_batch(const struct nvtx_counter_batch *batch, size_t index, size_t count)
{
    if (!batch->timestamps)
        return (struct lapse_stamp){ 0 };
    if (!has_even_steps(batch))
        return (struct lapse_stamp){ true, batch->timestamps[index], NULL };
    uint64_t steps = batch->flags & NVTX_ABI_BATCH_FROM_FIRST ? index : (uint64_t)index + 1 - count;
    return (struct lapse_stamp){ true,
                                 (int64_t)((uint64_t)batch->timestamps[0] + steps * (uint64_t)batch->timestamps[1]),
                                 NULL };
}

static void submit_batch(nvtx_domain domain, const struct nvtx_counter_batch *batch)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    const struct registered_counter *counter = find(target, batch ? batch->counter : 0);
    if (!counter || !batch)
        return;
    size_t stride = lapse_inject_size_of(target, counter->schema), count = stride ? batch->samples_size / stride : 0;
    if (!stride || (count && !batch->samples) || batch->samples_size % stride ||
        (batch->timestamps && batch->timestamps_size / sizeof(int64_t) < (has_even_steps(batch) ? 2 : count))) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct lapse_stamp stamp = stamp_in_batch(batch, i, count);
        record_group(target, counter, (const char *)batch->samples + i * stride, stride, &stamp);
    }
}

const struct nvtx_counter_calls lapse_inject_counter_calls = {
    .register_counter = register_counter,
    .sample_i64 = sample_i64,
    .sample_f64 = sample_f64,
    .sample = sample,
    .sample_nothing = sample_nothing,
    .submit_batch = submit_batch,
};
