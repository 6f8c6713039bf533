/* The events that the core-only tier lacks. */
#include "runtime/annotate/cache.h"
#include "runtime/annotate/context.h"
#include "runtime/embedded/buffer.h"
#include "runtime/embedded/lane.h"

#define NS_PER_SECOND UINT64_C(1000000000)

static struct lapse_embedded *const state = &lapse_embedded;

uint64_t lapse_record_scope_begin_event(const struct lapse_event *note)
{
    return lapse_embedded_begin_token(note->label, note);
}

uint64_t lapse_record_scope_begin_named(lapse_label site, const char *name, size_t name_bytes)
{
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
            struct lapse_event note = { .fields = fields, .field_count = count };
            lapse_lane_record(LAPSE_RECORD_AMEND, &note, position, NULL);
            break;
        }
        position++;
    }
    lapse_embedded_leave();
}

static uint32_t key_by_name(const struct lapse_event *note)
{
    uint32_t hash = lapse_cache_hash(note->name, note->name ? note->name_bytes : 0) + note->label * 0x9E3779B1U;
    return hash * LAPSE_KEY_KINDS + LAPSE_BY_NAME;
}

void lapse_record_keyed_begin(const struct lapse_event *note)
{
    lapse_embedded_begin(key_by_name(note), note->label, note);
}

void lapse_record_keyed_end(const struct lapse_event *note)
{
    lapse_embedded_end(key_by_name(note));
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

int lapse_record_push_event(uint32_t domain, const struct lapse_event *note)
{
    return lapse_embedded_begin(lapse_domain_key(domain), note ? note->label : 0, note) ? 0 : -1;
}

void lapse_record_counter_event(const struct lapse_event *note, double amount, bool is_delta)
{
    if (lapse_embedded_event(is_delta ? LAPSE_RECORD_ADD : LAPSE_RECORD_SET, note->label, note)) {
        lapse_buffer_put_bytes(&amount, sizeof amount);
        lapse_embedded_leave();
    }
}

uint64_t lapse_record_range_start(const struct lapse_event *note)
{
    /* The id of a range that was not recorded, whose end is then no mistake. */
    uint64_t id = UINT32_MAX;
    if (lapse_embedded_event(LAPSE_RECORD_RANGE_START, note->label, note)) {
        static uint32_t last_id;
        id = last_id = last_id % (UINT32_MAX - 1) + 1;
        lapse_buffer_put_number(id);
        lapse_embedded_leave();
    }
    return id;
}

/* No table of ranges is kept: the reader counts an end that matches no start. */
void lapse_record_range_end(uint64_t id)
{
    if (id != UINT32_MAX && lapse_embedded_enter(1)) {
        lapse_lane_record(LAPSE_RECORD_RANGE_END, NULL, id > UINT32_MAX ? 0 : (uint32_t)id, NULL);
        lapse_embedded_leave();
    }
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

void lapse_record_interval(const struct lapse_event *note, lapse_label track, uint64_t start_ns, uint64_t end_ns)
{
    if (!lapse_embedded_event(LAPSE_RECORD_INTERVAL, note->label, note))
        return;
    if (end_ns < start_ns) {
        state->mistakes |= 1U << LAPSE_MISTAKE_CLOCK_BACK;
        end_ns = start_ns;
    }
    state->events->flags |= LAPSE_BLOCK_PAST;
    lapse_buffer_put_number(track);
    state->at = lapse_put_signed(state->at, (int64_t)(to_ns(state->lane_ticks) - start_ns));
    lapse_buffer_put_number(end_ns - start_ns);
    lapse_embedded_leave();
}

void lapse_record_lock(lapse_label name, uint64_t id, enum lapse_lock_step step)
{
    if (lapse_embedded_event(LAPSE_RECORD_LOCK, name, NULL)) {
        lapse_buffer_put_number(id);
        lapse_buffer_put_number(step);
        lapse_embedded_leave();
    }
}

void lapse_record_resource(const struct lapse_event *name, uint32_t nvtx_type, uint64_t id, bool released)
{
    if (lapse_embedded_event(LAPSE_RECORD_RESOURCE, name->label, name)) {
        lapse_buffer_put_number(nvtx_type);
        lapse_buffer_put_number(id);
        lapse_buffer_put_number(released);
        lapse_embedded_leave();
    }
}

uintptr_t lapse_context_self(void)
{
    return state->is_running ? (uintptr_t)state->port.context() + 1 : 1;
}

void lapse_record_mistake(enum lapse_mistake mistake)
{
    if (lapse_embedded_enter(0)) {
        state->mistakes |= 1U << mistake;
        lapse_embedded_leave();
    }
}
