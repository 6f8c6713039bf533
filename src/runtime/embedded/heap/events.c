/* The events that the core-only tier lacks. */
#include "runtime/embedded/buffer.h"
#include "runtime/embedded/lane.h"
#include "runtime/support/trie.h"

#define NS_PER_SECOND UINT64_C(1000000000)

static struct lapse_embedded *const state = &lapse_embedded;

/* Writes a record that lapse_lane_prepare() has made room for, and leaves the critical section. */
static void finish(enum lapse_record_kind kind, uint64_t dt, const struct lapse_wire_value *values, size_t count)
{
    state->at = lapse_put_record(state->at, kind, dt, values, count);
    state->finished += lapse_kind_has(kind, LAPSE_FINISHES);
    lapse_embedded_leave();
}

/* Writes a record with the attributes of `event`, which may be NULL, and leaves the critical section. */
#define PUT_AND_LEAVE(kind, event, ...) finish(kind, lapse_lane_prepare(kind, event), LAPSE_WIRE_VALUES(__VA_ARGS__))

uint64_t lapse_record_scope_begin_event(const struct lapse_event *event, struct lapse_scope_home home)
{
    (void)home;
    return lapse_embedded_begin_token(event->label, event);
}

uint64_t lapse_record_scope_begin_named(lapse_label site, const char *name, size_t name_bytes,
                                        struct lapse_scope_home home)
{
    (void)home;
    return lapse_embedded_begin_token(site, &(struct lapse_event){ .name = name, .name_bytes = name_bytes });
}

void lapse_record_scope_amend(uint64_t token, const struct lapse_field *fields, size_t count)
{
    if (!lapse_embedded_enter(0))
        return;
    uint32_t position = 0;
    for (size_t i = state->scope_count; i--;) {
        const struct lapse_open_scope *scope = &state->scopes[i];
        if (scope->context != state->context || !scope->label)
            continue;
        if (!token || scope->key == token) {
            struct lapse_event event = { .fields = fields, .field_count = count };
            lapse_lane_record(LAPSE_RECORD_AMEND, &event, position, NULL);
            break;
        }
        position++;
    }
    lapse_embedded_leave();
}

static uint32_t key_by_name(const struct lapse_event *event)
{
    uint32_t hash = lapse_text_hash(event->name, event->name ? event->name_bytes : 0) + event->label * 0x9E3779B1U;
    return hash * LAPSE_KEY_KINDS + LAPSE_BY_NAME;
}

void lapse_record_keyed_begin(const struct lapse_event *event)
{
    lapse_embedded_begin(key_by_name(event), event->label, event);
}

void lapse_record_keyed_end(const struct lapse_event *event)
{
    lapse_embedded_end(key_by_name(event));
}

int lapse_record_push_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes)
{
    return lapse_record_push_event(domain,
                                   &(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes });
}

int lapse_record_pop(uint32_t domain)
{
    return lapse_embedded_end(lapse_domain_key(domain));
}

int lapse_record_push(uint32_t domain, lapse_label label)
{
    return lapse_record_push_named(domain, label, NULL, 0);
}

int lapse_record_push_event(uint32_t domain, const struct lapse_event *event)
{
    return lapse_embedded_begin(lapse_domain_key(domain), event ? event->label : 0, event) ? 0 : -1;
}

void lapse_record_counter_event(const struct lapse_event *event, double amount, bool is_delta)
{
    if (lapse_embedded_enter_event(event->label))
        PUT_AND_LEAVE(is_delta ? LAPSE_RECORD_ADD : LAPSE_RECORD_SET, event, lapse_wire_number(event->label),
                      lapse_wire_real(amount));
}

/* A range that was not recorded gets the id UINT32_MAX, so that its end is no mistake. */
uint64_t lapse_record_range_start(const struct lapse_event *event)
{
    static uint32_t last_id;
    if (!lapse_embedded_enter_event(event->label))
        return UINT32_MAX;
    uint32_t id = last_id = last_id % (UINT32_MAX - 1) + 1;
    PUT_AND_LEAVE(LAPSE_RECORD_RANGE_START, event, lapse_wire_number(event->label), lapse_wire_number(id));
    return id;
}

/* No table of ranges is kept: the reader counts an end that matches no start. */
void lapse_record_range_end(uint64_t id)
{
    if (id != UINT32_MAX && lapse_embedded_enter(1))
        PUT_AND_LEAVE(LAPSE_RECORD_RANGE_END, NULL, lapse_wire_number(id));
}

/* Declares a kind before its first record. If there is no room for that, it counts the event as dropped, leaves the
 * critical section, and returns false. */
static bool declare(enum lapse_record_kind kind)
{
    static bool is_declared[LAPSE_RECORD_KIND_END - LAPSE_FIRST_DECLARED];
    bool *is_done = &is_declared[kind - LAPSE_FIRST_DECLARED];
    if (!*is_done) {
        struct lapse_wire_value values[LAPSE_DECLARATION_VALUES];
        lapse_declaration_of(kind, values);
        *is_done = lapse_embedded_define(LAPSE_ENTRY_RECORD_KIND, values, LAPSE_COUNT(values));
    }
    if (*is_done)
        return true;
    state->dropped++;
    lapse_embedded_leave();
    return false;
}

/* With no source of randomness, the port's `stream` is what keeps the ids of two devices apart. */
uint64_t lapse_record_flow_start(const struct lapse_event *event)
{
    static uint32_t count;
    if (!lapse_embedded_enter_event(event->label) || !declare(LAPSE_RECORD_FLOW_START))
        return 0;
    uint64_t id = (uint64_t)state->port.stream << 32 | (2 * count++ + 1);
    PUT_AND_LEAVE(LAPSE_RECORD_FLOW_START, event, lapse_wire_number(event->label), lapse_wire_number(id));
    return id;
}

void lapse_record_flow_step(uint64_t id)
{
    if (id && lapse_recording_is_enabled() && lapse_embedded_enter(1) && declare(LAPSE_RECORD_FLOW_STEP))
        PUT_AND_LEAVE(LAPSE_RECORD_FLOW_STEP, NULL, lapse_wire_number(id));
}

void lapse_record_flow_end(uint64_t id)
{
    if (id && lapse_embedded_enter(1) && declare(LAPSE_RECORD_FLOW_END))
        PUT_AND_LEAVE(LAPSE_RECORD_FLOW_END, NULL, lapse_wire_number(id));
}

static uint64_t to_ns(uint64_t ticks)
{
    uint32_t rate = state->port.ticks_per_second;
    return ticks / rate * NS_PER_SECOND + ticks % rate * NS_PER_SECOND / rate;
}

uint64_t lapse_now(void)
{
    if (!lapse_embedded_enter(0))
        return 0;
    lapse_embedded_read_clock();
    uint64_t ticks = state->now_ticks;
    lapse_embedded_leave();
    return to_ns(ticks);
}

void lapse_record_interval(const struct lapse_event *event, lapse_label track, uint64_t start_ns, uint64_t end_ns)
{
    if (!lapse_embedded_enter_event(event->label))
        return;
    if (end_ns < start_ns) {
        state->mistakes |= 1U << LAPSE_MISTAKE_CLOCK_BACK;
        end_ns = start_ns;
    }
    uint64_t dt = lapse_lane_prepare(LAPSE_RECORD_INTERVAL, event);
    int64_t age_ns = (int64_t)(to_ns(state->lane_ticks) - start_ns);
    state->events->flags |= LAPSE_BLOCK_PAST;
    finish(LAPSE_RECORD_INTERVAL, dt,
           LAPSE_WIRE_VALUES(lapse_wire_number(event->label), lapse_wire_number(track), lapse_wire_signed(age_ns),
                             lapse_wire_number(end_ns - start_ns)));
}

void lapse_record_lock(lapse_label name, uint64_t id, enum lapse_lock_step step)
{
    if (lapse_embedded_enter_event(name))
        PUT_AND_LEAVE(LAPSE_RECORD_LOCK, NULL, lapse_wire_number(name), lapse_wire_number(id), lapse_wire_number(step));
}

void lapse_record_resource(const struct lapse_event *name, uint32_t nvtx_type, uint64_t id, bool released)
{
    if (lapse_embedded_enter_event(name->label))
        PUT_AND_LEAVE(LAPSE_RECORD_RESOURCE, name, lapse_wire_number(name->label), lapse_wire_number(nvtx_type),
                      lapse_wire_number(id), lapse_wire_number(released));
}

void lapse_record_mistake(enum lapse_mistake mistake)
{
    if (lapse_embedded_enter(0)) {
        state->mistakes |= 1U << mistake;
        lapse_embedded_leave();
    }
}
