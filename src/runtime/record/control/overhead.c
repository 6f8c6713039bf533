/* Records empty scopes into a lane that no stream has, and reads their times back. */
#include "runtime/record/control/overhead.h"

#include "runtime/record/events.h"
#include "runtime/record/lane/lane.h"

#include <string.h>

enum { ROUNDS = 8, SCOPES = 128, STATED_SCOPES = 1024, SCOPE_BYTES = 6, ANY_LABEL = 2 };

/* Leaves out the first scope, which follows the set-up. Returns zeros if something interrupted the others. */
static struct lapse_overhead read_back(const uint8_t *end)
{
    struct lapse_overhead sums = { 0 };
    for (const uint8_t *at = end - (size_t)SCOPES * SCOPE_BYTES; at < end; at += SCOPE_BYTES) {
        uint16_t words[3];
        memcpy(words, at, sizeof words);
        if ((words[0] & 3) != LAPSE_SHORT_BEGIN || words[1] != ANY_LABEL || (words[2] & 3) != LAPSE_SHORT_END)
            return (struct lapse_overhead){ 0 };
        sums.around_ticks += (uint64_t)(words[0] >> 2) * (STATED_SCOPES / SCOPES);
        sums.inside_ticks += (uint64_t)(words[2] >> 2) * (STATED_SCOPES / SCOPES);
    }
    return sums;
}

static struct lapse_overhead run_round(void)
{
    static struct {
        struct lapse_block header;
        uint8_t content[(SCOPES + 2) * 32];
    } chunk;
    static struct lapse_frame frames[LAPSE_FIRST_FRAMES];
    static const atomic_uint version = 1;
    static struct lapse_fast_limits limits;
    static struct lapse_lane lane;
    lane.writer = (struct lapse_writer){
        .limit = sizeof chunk.content, .block = &chunk.header, .ticks = lapse_os_ticks(), .sync_ticks = UINT64_MAX
    };
    lane.settings = (struct lapse_lane_settings){
        .limits = &limits, .current_version = &version, .version = version, .mode = LAPSE_MODE_ON
    };
    lapse_scope_stack_init(&lane.stack, frames, NULL, 0);
    lapse_lane_set_limits(&lane);
    struct lapse_lane *own = lapse_own_lane;
    lapse_own_lane = &lane;
    for (int i = 0; i <= SCOPES; i++)
        lapse_record_scope_end(lapse_record_scope_begin(ANY_LABEL));
    lapse_own_lane = own;
    return read_back(writer_next(&lane.writer));
}

static uint64_t total(struct lapse_overhead overhead)
{
    return overhead.inside_ticks + overhead.around_ticks;
}

struct lapse_overhead lapse_overhead_measure(void)
{
    static struct lapse_overhead least;
    for (int round = total(least) ? ROUNDS : 0; round < ROUNDS; round++) {
        struct lapse_overhead measured = run_round();
        if (total(measured) && (!total(least) || total(measured) < total(least)))
            least = measured;
    }
    return least;
}
