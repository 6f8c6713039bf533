/* The recorder's lock, and how it notices a fork. */
#include "runtime/record/state.h"

#include "runtime/os/clock.h"
#include "runtime/os/process.h"

#include <lapse/base.h>

uint32_t lapse_gate = LAPSE_GATE_UNRESOLVED;
struct lapse_recorder lapse_recorder;
LAPSE_THREAD_LOCAL struct lapse_open_loss lapse_own_loss;

static LAPSE_THREAD_LOCAL volatile bool holds_lock;
static struct lapse_status *spare_status;

enum { MOST_FAST_LANES = 16000 };
static _Atomic uint32_t limits_count;
static _Atomic uint32_t status_number = 1; /* changes whenever the place for drops does */

/* What is zero again in the child of a fork. Every event reads `limits`, so they share no cache line with the lock. */
struct fork_page { // NOLINT(clang-analyzer-optin.performance.Padding)
    atomic_uint version;
    atomic_uint lock;
    atomic_uint droppers;    /* threads that may be using `status` or `open_losses` */
    atomic_uint early_drops; /* from before there was one */
    struct lapse_status *_Atomic status;
    _Atomic uint64_t *_Atomic open_losses; /* NULL unless `status` is a stream's */
    _Alignas(64) struct lapse_fast_limits limits[MOST_FAST_LANES];
};
_Static_assert(sizeof(struct fork_page) <= LAPSE_OS_FORK_PAGE_BYTES, "it fits the page");

static struct fork_page *fork_page(void)
{
    return lapse_os_fork_page();
}

static void zero_limits(struct fork_page *page)
{
    for (uint32_t i = 0; i < limits_count; i++)
        page->limits[i].start = page->limits[i].end = 0;
}

static void advance_version(void)
{
    static unsigned last;
    last += last == UINT32_MAX ? 2 : 1;
    struct fork_page *page = fork_page();
    /* The version comes first: see lapse_lane_set_limits(). */
    page->version = last;
    zero_limits(page);
}

/* Runs in the first process and in each child. The parent's lanes and stream may be half changed, so the child
 * forgets them rather than free them. */
static void begin_process(void)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    *recorder = (struct lapse_recorder){ .mode = recorder->destination ? recorder->mode : LAPSE_MODE_OFF,
                                         .process_id = lapse_os_process_id(),
                                         .forks = recorder->forks + 1,
                                         .generation = recorder->generation + 1,
                                         .last_switch = recorder->destination && recorder->mode == LAPSE_MODE_PAUSED,
                                         .destination = recorder->destination,
                                         .parent_stream = recorder->stream ?: recorder->parent_stream };
    lapse_state_count_drops_in(NULL);
    advance_version();
}

bool lapse_state_is_locked(void)
{
    return holds_lock;
}

void lapse_state_reacquire(void)
{
    LAPSE_ASSERT(!holds_lock);
    holds_lock = true;
    lapse_os_lock(&fork_page()->lock);
}

void lapse_state_release(void)
{
    LAPSE_ASSERT(holds_lock);
    lapse_os_unlock(&fork_page()->lock);
    holds_lock = false;
}

bool lapse_state_lock(struct lapse_os_uninterrupted *saved)
{
    if (holds_lock)
        return false;
    lapse_os_uninterrupted_begin(saved);
    lapse_state_reacquire();
    if (!fork_page()->version)
        begin_process();
    return true;
}

void lapse_state_unlock(const struct lapse_os_uninterrupted *saved)
{
    lapse_state_release();
    lapse_os_uninterrupted_end(saved);
}

void lapse_state_announce(enum lapse_mode mode)
{
    LAPSE_ASSERT(holds_lock);
    uint32_t bit = mode == LAPSE_MODE_ON ? LAPSE_GATE_RECORD : mode == LAPSE_MODE_PAUSED ? LAPSE_GATE_PAUSED : 0;
    lapse_recorder.mode = mode;
    advance_version();
    /* One step, so that no push or pop finds neither bit set. */
    uint32_t others = ~(uint32_t)(LAPSE_GATE_RECORD | LAPSE_GATE_PAUSED);
    uint32_t gate = __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&lapse_gate, &gate, (gate & others) | bit, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        ;
}

const atomic_uint *lapse_state_version(void)
{
    return &fork_page()->version;
}

struct lapse_fast_limits *lapse_state_add_limits(void)
{
    return limits_count < MOST_FAST_LANES ? &fork_page()->limits[limits_count++] : NULL;
}

/* The status counts it until a lane has written it, so a reader knows of it even if that never happens. A count that
 * reaches its limit stays there. */
static void open_loss(struct fork_page *page)
{
    uint32_t number = status_number;
    _Atomic uint64_t *open_losses = page->open_losses;
    if (!open_losses || atomic_exchange(&lapse_own_loss.status_number, number) == number)
        return;
    lapse_own_loss.ticks = lapse_os_ticks();
    uint64_t now = lapse_os_monotonic_ns() & ~(uint64_t)LAPSE_OPEN_LOSS_COUNT, word = *open_losses;
    while (~word & LAPSE_OPEN_LOSS_COUNT &&
           !atomic_compare_exchange_weak(open_losses, &word, (word & LAPSE_OPEN_LOSS_COUNT ? word : now) + 1))
        continue;
    zero_limits(page); /* a signal handler can't tell which are its thread's */
}

uint64_t lapse_state_close_loss(void)
{
    struct fork_page *page = fork_page();
    page->droppers++;
    _Atomic uint64_t *open_losses = page->open_losses;
    uint64_t ticks = lapse_own_loss.ticks;
    bool is_current = atomic_exchange(&lapse_own_loss.status_number, 0) == status_number && open_losses;
    uint64_t word = is_current ? *open_losses : 0;
    while (word & LAPSE_OPEN_LOSS_COUNT && ~word & LAPSE_OPEN_LOSS_COUNT &&
           !atomic_compare_exchange_weak(open_losses, &word, word - 1))
        continue;
    page->droppers--;
    return is_current ? ticks : 0;
}

void lapse_state_drop(void)
{
    if (!(__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD))
        return;
    struct fork_page *page = fork_page();
    page->droppers++;
    struct lapse_status *status = page->status;
    if (status)
        __atomic_fetch_add(&status->dropped_events, 1, __ATOMIC_RELAXED);
    else
        page->early_drops++;
    open_loss(page);
    page->droppers--;
}

void lapse_state_count_drops_in(struct lapse_status_block *block)
{
    enum { MOST_YIELDS = 1000000 }; /* a thread may have been cancelled, or have jumped away, while it was counting */
    struct fork_page *page = fork_page();
    struct lapse_status *status = block ? &block->status : spare_status;
    page->status = status;
    status_number++;
    page->open_losses = block ? &block->open_losses : NULL;
    for (int i = 0; page->droppers && i < MOST_YIELDS; i++)
        lapse_os_thread_yield();
    unsigned early = atomic_exchange(&page->early_drops, 0);
    if (status && early)
        __atomic_fetch_add(&status->dropped_events, early, __ATOMIC_RELAXED);
}

void lapse_state_set_spare_status(struct lapse_status *status)
{
    spare_status = status;
    if (!lapse_recorder.stream)
        lapse_state_count_drops_in(NULL);
}
