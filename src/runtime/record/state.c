/* The recorder's lock, and how it notices a fork. */
#include "runtime/record/state.h"

#include "runtime/record/stream.h"

#include <lapse/base.h>
#include <sched.h>
#include <unistd.h>

uint32_t lapse_gate = LAPSE_GATE_UNRESOLVED;
struct lapse_recorder lapse_recorder;

/* Zero again in the child of a fork. Every event reads `epoch`, so it has a cache line to itself. */
struct wiped { // NOLINT(clang-analyzer-optin.performance.Padding)
    atomic_uint epoch;
    _Alignas(64) atomic_uint lock;
    atomic_uint holder;
    atomic_uint droppers;    /* threads that may be using `status` */
    atomic_uint early_drops; /* from before there was one */
    struct lapse_status *_Atomic status;
};
_Static_assert(sizeof(struct wiped) <= LAPSE_OS_FORK_PAGE_BYTES, "it fits the page");

static struct wiped *wiped(void)
{
    return lapse_os_fork_page();
}

static void advance_epoch(void)
{
    static unsigned last;
    last += last == UINT32_MAX ? 2 : 1;
    wiped()->epoch = last;
}

/* The parent's lanes and stream may be half changed, so they are left as they are. */
static void begin_process(void)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    if (recorder->stream && !recorder->stream->is_in_run_file)
        lapse_os_file_close(&recorder->stream->file);
    *recorder = (struct lapse_recorder){ .mode = recorder->destination ? recorder->mode : LAPSE_MODE_OFF,
                                         .process_id = (uint32_t)getpid(),
                                         .forks = recorder->forks + 1,
                                         .era = recorder->era + 1,
                                         .destination = recorder->destination };
    advance_epoch();
}

static void acquire(uint32_t thread_id)
{
    lapse_os_lock(&wiped()->lock);
    atomic_store_explicit(&wiped()->holder, thread_id, memory_order_relaxed);
}

void lapse_state_reacquire(void)
{
    acquire(lapse_os_thread_id());
}

void lapse_state_release(void)
{
    atomic_store_explicit(&wiped()->holder, 0, memory_order_relaxed);
    lapse_os_unlock(&wiped()->lock);
}

bool lapse_state_lock(struct lapse_os_shield *shield)
{
    uint32_t thread_id = lapse_os_thread_id();
    if (atomic_load_explicit(&wiped()->holder, memory_order_relaxed) == thread_id)
        return false;
    lapse_os_shield_raise(shield);
    acquire(thread_id);
    if (!wiped()->epoch)
        begin_process();
    return true;
}

void lapse_state_unlock(const struct lapse_os_shield *shield)
{
    lapse_state_release();
    lapse_os_shield_lower(shield);
}

void lapse_state_announce(enum lapse_mode mode)
{
    uint32_t bit = mode == LAPSE_MODE_ON ? LAPSE_GATE_RECORD : mode == LAPSE_MODE_PAUSED ? LAPSE_GATE_PAUSED : 0;
    lapse_recorder.mode = mode;
    advance_epoch();
    /* One step, so that no push or pop finds neither bit set. */
    uint32_t others = ~(uint32_t)(LAPSE_GATE_RECORD | LAPSE_GATE_PAUSED);
    uint32_t gate = __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&lapse_gate, &gate, (gate & others) | bit, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        ;
}

const atomic_uint *lapse_state_epoch(void)
{
    return &wiped()->epoch;
}

void lapse_state_drop(void)
{
    if (!(__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD))
        return;
    struct wiped *page = wiped();
    page->droppers++;
    struct lapse_status *status = page->status;
    if (status)
        __atomic_fetch_add(&status->dropped_events, 1, __ATOMIC_RELAXED);
    else
        page->early_drops++;
    page->droppers--;
}

void lapse_state_count_drops_in(struct lapse_status *status)
{
    enum { MOST_YIELDS = 1000000 }; /* a thread may have been cancelled, or have jumped away, while it was counting */
    struct wiped *page = wiped();
    page->status = status;
    for (int i = 0; page->droppers && i < MOST_YIELDS; i++)
        sched_yield();
    unsigned early = atomic_exchange(&page->early_drops, 0);
    if (status)
        __atomic_fetch_add(&status->dropped_events, early, __ATOMIC_RELAXED);
}
