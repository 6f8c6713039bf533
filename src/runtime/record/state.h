/* What the recorder knows about the whole process, and the one lock that guards it.
 *
 * A fork can copy the process while another thread holds the lock. So what a child keeps (names, slots, the
 * destination) changes by single stores, and all the rest is left behind when the child first takes the lock. */
#ifndef LAPSE_RECORD_STATE_H
#define LAPSE_RECORD_STATE_H

#include "format/format.h"
#include "runtime/os/thread.h"
#include "runtime/run/append.h"

enum lapse_mode { LAPSE_MODE_OFF, LAPSE_MODE_ON, LAPSE_MODE_PAUSED };

/* An event may take a fast path while its lane has written fewer bytes than its limit here. Each limit is the end of
 * the lane's room, or 0. Every announcement zeroes them all, and so does a fork in the child, so one comparison tells
 * an event that it has room, that it is wanted, and that nothing has changed. */
struct lapse_fast_limits {
    _Atomic uint32_t start; /* for anything new, when all is recorded */
    _Atomic uint32_t end;   /* for ends, which are written during a pause and outside the capture range too */
};

struct lapse_recorder {
    enum lapse_mode mode;
    uint32_t process_id;
    uint64_t process_key; /* 0 until a stream needs it */
    uint32_t forks;       /* between the first process and this one */
    /* Changes at each start, stop, clear and fork. Each generation has a stream of its own, so what began in one has
     * no end in another. */
    uint32_t generation;
    struct lapse_destination *destination; /* NULL while off */
    struct lapse_stream *stream;           /* made for the generation's first event */
    struct lapse_stream *parent_stream;    /* what a fork has copied, until its descriptor is closed */
    uint32_t failed_generation;            /* the last in which a failure to make the stream was reported */
    struct lapse_lane *lanes;
    uint32_t lane_count;
    struct lapse_lane *next_probed; /* where the search for an ended thread's lane goes on */

    uint32_t whole_generation;                   /* one that began with the process, or 0 */
    uint64_t last_switch;                        /* the number of the generation's last pause or resumption */
    struct lapse_capture_holder *capture_holder; /* NULL until the recording needs one */
};
extern LAPSE_HIDDEN struct lapse_recorder lapse_recorder;

/* Begins an uninterrupted stretch (os/thread.h), and takes the lock. Returns false, having done neither, if the calling
 * thread holds it already: the program may have wrapped a libc call that the recorder makes, and annotated it. */
bool lapse_state_lock(struct lapse_os_uninterrupted *saved);
void lapse_state_unlock(const struct lapse_os_uninterrupted *saved);

/* Let go of the lock for slow work in between, such as a write, while the thread stays uninterrupted. */
void lapse_state_release(void);
void lapse_state_reacquire(void);

bool lapse_state_is_locked(void);

/* The rest need the lock, unless they say otherwise. */

/* Sets the mode and the gate, and makes each thread look at the state before its next event. */
void lapse_state_announce(enum lapse_mode mode);

/* A word that changes with each announcement, and is 0 in the child of a fork. Reading it needs no lock. */
const atomic_uint *lapse_state_version(void);

/* Limits for a new lane, or NULL if there are too many lanes. */
struct lapse_fast_limits *lapse_state_add_limits(void);

/* Counts an event that no lane could take, and opens a loss on the calling thread if it has none. That zeroes the fast
 * limits, so that the thread's next event writes the loss. Needs no lock. */
void lapse_state_drop(void);

/* The calling thread's open loss. */
struct lapse_open_loss {
    _Atomic uint32_t status_number; /* of the status that counts it, or 0 if there is no loss */
    _Atomic uint64_t ticks;         /* of its first drop */
};
extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL struct lapse_open_loss lapse_own_loss;

/* Ends the calling thread's open loss. Returns its first drop's ticks, for the lane to write; or 0 if it belonged to an
 * earlier stream. Needs no lock. */
uint64_t lapse_state_close_loss(void);

/* Says where drops are counted: NULL means the spare place. Once this returns, the earlier one is no longer in use. */
void lapse_state_count_drops_in(struct lapse_status_block *block);

/* The place for drops while there is no stream, or NULL. A forked child keeps it. */
void lapse_state_set_spare_status(struct lapse_status *status);

#endif
