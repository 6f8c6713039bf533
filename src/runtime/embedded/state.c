/* The recorder's one state, and the steps on it that write nothing. */
#include "runtime/embedded/recorder.h"

struct lapse_embedded lapse_embedded;

static struct lapse_embedded *const state = &lapse_embedded;

void lapse_embedded_read_clock(void)
{
    /* The low bits of `now_ticks` are the last reading. */
    uint64_t reading = state->port.ticks();
    state->now_ticks += (reading - state->now_ticks) & state->tick_mask;
}

size_t lapse_embedded_cut(const char *text, size_t bytes, size_t most_bytes)
{
    if (bytes <= most_bytes)
        return bytes;
    state->mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
    while (most_bytes && (text[most_bytes] & 0xC0) == 0x80)
        most_bytes--;
    return most_bytes;
}
