/* What the recorder knows about the whole process, and the one lock that guards it.
 *
 * A fork can copy the process while another thread holds the lock. So what a child keeps (names, slots, the
 * destination) changes by single stores, and all the rest is left behind when the child first takes the lock. */
#ifndef LAPSE_RECORD_STATE_H
#define LAPSE_RECORD_STATE_H

#include "format/format.h"
#include "runtime/os/thread.h"

enum lapse_mode { LAPSE_MODE_OFF, LAPSE_MODE_ON, LAPSE_MODE_PAUSED };

struct lapse_recorder {
    enum lapse_mode mode;
    uint32_t process_id;
    uint32_t forks; /* between the first process and this one */
    uint32_t era;   /* changes at each start, stop, clear and fork. What began in another era has no end in this one */
    _Atomic uint32_t whole_era;            /* one that has missed no lock step of the process, or 0. Needs no lock */
    atomic_uint open_captures;             /* this process's part of the run's count. Needs no lock */
    struct lapse_destination *destination; /* NULL while off */
    struct lapse_stream *stream;           /* made for the era's first event */
    uint32_t streamless_era;               /* the last in which it could not be made */
    struct lapse_lane *lanes;
    uint32_t lane_count;
    struct lapse_lane *next_probed;
};
extern LAPSE_HIDDEN struct lapse_recorder lapse_recorder;

/* Raises the shield and takes the lock. Returns false, having done neither, if the calling thread holds it already. */
bool lapse_state_lock(struct lapse_os_shield *shield);
void lapse_state_unlock(const struct lapse_os_shield *shield);

/* For long work in between, with the shield still up. */
void lapse_state_release(void);
void lapse_state_reacquire(void);

/* The rest need the lock, unless they say otherwise. */

/* Sets the mode and the gate, and makes each thread look at the state before its next event. */
void lapse_state_announce(enum lapse_mode mode);

/* A word that changes with each announcement, and is 0 in the child of a fork. */
const atomic_uint *lapse_state_epoch(void);

/* Counts an event that no lane could take. Needs no lock. */
void lapse_state_drop(void);

/* Says where drops are counted. Once this returns, the earlier place is no longer in use. */
void lapse_state_count_drops_in(struct lapse_status *status);

#endif
