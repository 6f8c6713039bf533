/* Records empty scopes into a lane that no stream has, and reads their times back. */
#include "runtime/record/overhead.h"

#include "runtime/record/lane.h"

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
    static struct lapse_frame frames[3];
    static const atomic_uint epoch = 1;
    static struct lapse_lane lane;
    uint8_t *limit = chunk.content + sizeof chunk.content;
    lane = (struct lapse_lane){ .at = chunk.content,
                                .fast_limit = lapse_os_clock_is_counter() ? limit : NULL,
                                .ticks = lapse_os_ticks(),
                                .watch = &epoch,
                                .epoch = epoch,
                                .block = &chunk.header,
                                .top = frames,
                                .ceiling = frames + 2,
                                .frames = frames,
                                .limit = limit,
                                .sample_ticks = UINT64_MAX,
                                .mode = LAPSE_MODE_ON };
    struct lapse_lane *own = lapse_own_lane;
    lapse_own_lane = &lane;
    for (int i = 0; i <= SCOPES; i++)
        lapse_record_scope_end(lapse_record_scope_begin(ANY_LABEL));
    lapse_own_lane = own;
    return read_back(lane.at);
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
