/* Starts and stops the recording, and stands between it and the port's clock, contexts and critical section. */
#include "runtime/embedded/buffer.h"
#include "runtime/embedded/lane.h"

enum { DEFAULT_BLOCK_BYTES = 512, MIN_BLOCK_BYTES = 256, MAX_BLOCK_BYTES = 16384, SWITCH_VALUE_BYTES = 1 + 5 };

uint32_t lapse_gate;

static struct lapse_embedded *const state = &lapse_embedded;

uint32_t lapse_gate_resolve(void)
{
    return __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
}

static void set_gate(uint32_t gate)
{
    __atomic_store_n(&lapse_gate, gate, __ATOMIC_RELAXED);
}

static uint32_t critical_enter(void)
{
    return state->port.critical_enter();
}

LAPSE_INLINE void critical_leave(uint32_t entered)
{
    state->port.critical_leave(entered);
}

unsigned lapse_embedded_context(uint32_t id)
{
    unsigned index = 0;
    while (index < state->context_count && state->contexts[index].id != id)
        index++;
    if (index == state->context_count && index < LAPSE_MAX_CONTEXTS)
        state->contexts[state->context_count++].id = id;
    return index;
}

/* Writes a switch if a gap has begun or ended. The contexts share one lane, so a drop is a pause of them all, which
 * lasts until the next call. */
static void follow_gaps(void)
{
    bool is_in_gap = (lapse_gate & LAPSE_GATE_PAUSED) | (state->dropped ^ state->dropped_in_gaps);
    state->dropped_in_gaps = state->dropped;
    if (is_in_gap == state->last_switch % 2 || !lapse_gate)
        return;
    lapse_lane_record((enum lapse_record_kind)LAPSE_DECLARED_CODE, NULL, LAPSE_RECORD_SWITCH, NULL);
    state->events->flags |= LAPSE_BLOCK_SWITCHES;
    /* The values' length, LAPSE_SWITCH_PAUSE, the number, and zeros. A block is zero until it is written. */
    uint8_t *length = state->at;
    *length = SWITCH_VALUE_BYTES;
    state->at += 2;
    lapse_buffer_put_word(++state->last_switch);
    state->at = length + 1 + SWITCH_VALUE_BYTES;
}

/* A context past the limit can't record, but may still stop or flush the recording. */
static bool enter(uint32_t events, bool is_control)
{
    if (!state->is_running)
        return false;
    uint32_t entered = critical_enter();
    if (state->is_running && !state->is_busy) {
        state->context = lapse_embedded_context(state->port.context());
        if (state->context >= LAPSE_MAX_CONTEXTS && is_control)
            state->context = state->lane_context;
        if (state->context < LAPSE_MAX_CONTEXTS) {
            state->is_busy = true;
            state->entered = entered;
            follow_gaps();
            return true;
        }
    }
    state->dropped += events;
    critical_leave(entered);
    return false;
}

bool lapse_embedded_enter(uint32_t events)
{
    return enter(events, false);
}

void lapse_embedded_leave(void)
{
    for (uint32_t kind = 0; state->mistakes; kind++, state->mistakes >>= 1) {
        if (state->mistakes & 1) {
            lapse_lane_record(LAPSE_RECORD_MISTAKE, NULL, kind, NULL);
            LAPSE_BUFFER_PUT_REST(LAPSE_RECORD_MISTAKE, lapse_wire_number(1));
        }
    }
    follow_gaps();
    lapse_buffer_commit();
    state->is_busy = false;
    critical_leave(state->entered);
}

static bool is_usable(const struct lapse_port *port)
{
#ifdef LAPSE_TIER_HEAP
    if (!port->allocate || !port->cache_lock != !port->cache_unlock)
        return false;
#endif
    return port->buffer && port->ticks && port->ticks_per_second && port->tick_bits >= 8 && port->tick_bits <= 64 &&
           port->context && port->critical_enter && port->critical_leave &&
           ((uintptr_t)port->buffer | port->block_bytes) % 8 == 0 && port->block_bytes >= MIN_BLOCK_BYTES &&
           port->block_bytes <= MAX_BLOCK_BYTES &&
           port->buffer_bytes >= LAPSE_STATUS_BLOCK_BYTES + (LAPSE_MIN_EVENT_SLOTS + 1) * port->block_bytes;
}

static void open_stream(void)
{
    const struct lapse_port *port = &state->port;
    for (uint32_t bits = port->tick_bits; bits > 0; bits--) /* shorter than a 64-bit shift, on a 32-bit processor */
        state->tick_mask += state->tick_mask + 1;
    state->last_label = LAPSE_KEY_INLINE;
    lapse_embedded_read_clock();
    state->lane_ticks = state->now_ticks;
    lapse_buffer_open();
    lapse_lane_open_block(0);
    lapse_buffer_commit();

    lapse_buffer_open_entry(LAPSE_ENTRY_STREAM, 0);
    lapse_buffer_put_word(LAPSE_CLOCK_PORT);
    lapse_buffer_put_word(port->ticks_per_second);
    lapse_buffer_put_word(port->tick_bits);
    lapse_buffer_put_word(port->write ? 0 : (uint32_t)port->buffer_bytes);
    lapse_buffer_put_text(LAPSE_RELEASE, sizeof LAPSE_RELEASE - 1);
    lapse_buffer_close_entry();
}

int lapse_port_start(const struct lapse_port *given)
{
    if (state->events)
        return LAPSE_BUSY;
    struct lapse_port *port = __builtin_memset(&state->port, 0, sizeof *port);
    __builtin_memcpy(port, given, given->size < sizeof *port ? given->size : sizeof *port);
    if (!port->block_bytes)
        port->block_bytes = DEFAULT_BLOCK_BYTES;
    if (!port->stream)
        port->stream = 1;
    if (!is_usable(port))
        return LAPSE_INVALID;

    state->is_running = true;
    lapse_embedded_enter(0);
    open_stream();
    set_gate(LAPSE_GATE_RECORD);
    lapse_embedded_leave();
    return 0;
}

void lapse_port_poll(void)
{
    if (!state->is_running)
        return;
    uint32_t entered = critical_enter();
    lapse_embedded_read_clock();
    critical_leave(entered);
}

void lapse_port_flush(void)
{
    if (!enter(0, true))
        return;
    if (state->has_new_events && state->port.write)
        lapse_lane_next_block(0);
    lapse_embedded_leave();
}

static int switch_gate(uint32_t gate)
{
    if (!enter(0, true))
        return LAPSE_NO_RECORDING;
    set_gate(gate);
    if (!gate) {
        if (lapse_buffer_open_entry(LAPSE_ENTRY_FINISH, 0))
            lapse_buffer_close_entry();
        lapse_buffer_send_definitions();
        lapse_buffer_send_events();
        state->is_running = false;
    }
    lapse_embedded_leave();
    return 0;
}

int lapse_recording_enable(void)
{
    return switch_gate(LAPSE_GATE_RECORD);
}

void lapse_recording_disable(void)
{
    switch_gate(LAPSE_GATE_PAUSED);
}

int lapse_recording_stop(void)
{
    return switch_gate(0);
}

bool lapse_recording_is_enabled(void)
{
    return lapse_gate_resolve() & LAPSE_GATE_RECORD;
}
