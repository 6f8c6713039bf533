/* Matches the ends of scopes to their begins. */
#include "runtime/embedded/lane.h"

static struct lapse_embedded *const state = &lapse_embedded;

static bool is_token(uint32_t key)
{
    return key % LAPSE_KEY_KINDS == LAPSE_BY_TOKEN;
}

bool lapse_embedded_begin(uint32_t key, lapse_label label, const struct lapse_event *event)
{
    bool is_wanted = lapse_recording_is_enabled();
    if (!lapse_embedded_enter(is_wanted))
        return false;
    uint32_t *lost_pushes = &state->contexts[state->context].lost_pushes;
    bool has_room = state->scope_count < LAPSE_MAX_OPEN_SCOPES && !*lost_pushes;
    if (!is_wanted || !has_room)
        label = 0;
    if (has_room) {
        struct lapse_open_scope *scope = &state->scopes[state->scope_count];
        if (label)
            lapse_lane_record(LAPSE_RECORD_BEGIN, event, label, scope);
        scope->key = key;
        scope->label = label;
        scope->context = (uint8_t)state->context;
        state->scope_count++;
    } else if (!is_token(key)) {
        ++*lost_pushes;
        has_room = true;
    }
    state->dropped += is_wanted && !label;
    lapse_embedded_leave();
    return has_room;
}

/* Ends the innermost scope with `key`. For a token, it abandons instead a token scope that was skipped over, if there
 * is one. Returns the key of the scope that it closed, or 0 if none has `key`. */
LAPSE_INLINE uint32_t close_one(uint32_t key)
{
    struct lapse_open_scope *end = state->scopes + state->scope_count;
    struct lapse_open_scope *chosen = NULL;
    uint32_t position = 0;
    for (struct lapse_open_scope *scope = end; scope-- > state->scopes;) {
        if (scope->context != state->context)
            continue;
        if (!chosen && (scope->key == key || (is_token(key) && is_token(scope->key))))
            chosen = scope;
        position += !chosen && scope->label;
        if (scope->key != key)
            continue;
        uint32_t closed = chosen->key;
        if (chosen->label)
            lapse_lane_record(chosen == scope ? LAPSE_RECORD_END : LAPSE_RECORD_ABANDON, NULL, position, NULL);
        __builtin_memmove(chosen, chosen + 1, (size_t)(end - chosen - 1) * sizeof *chosen);
        state->scope_count--;
        return closed;
    }
    state->mistakes |= 1U << LAPSE_MISTAKE_UNMATCHED_END;
    return 0;
}

int lapse_embedded_end(uint32_t key)
{
    if (!lapse_embedded_enter(0))
        return -1;
    uint32_t *lost_pushes = &state->contexts[state->context].lost_pushes;
    uint32_t closed = key;
    if (!is_token(key) && *lost_pushes) {
        --*lost_pushes;
    } else {
        do
            closed = close_one(key);
        while (closed && closed != key);
    }
    lapse_embedded_leave();
    return closed ? 0 : -1;
}

uint64_t lapse_embedded_begin_token(lapse_label label, const struct lapse_event *event)
{
    /* Contexts that race here may share a number, which is harmless: each sees only its own scopes. */
    uint32_t serial = __atomic_load_n(&state->serial, __ATOMIC_RELAXED) + LAPSE_KEY_KINDS;
    __atomic_store_n(&state->serial, serial, __ATOMIC_RELAXED);
    return lapse_embedded_begin(serial + LAPSE_BY_TOKEN, label, event) ? serial + LAPSE_BY_TOKEN : 0;
}

uint64_t lapse_record_scope_begin(lapse_label label)
{
    return lapse_embedded_begin_token(label, NULL);
}

void lapse_record_scope_end(uint64_t token)
{
    if ((uint32_t)token)
        lapse_embedded_end((uint32_t)token);
}
