/* What `lapse top` knows at one refresh. It refers to nothing but the model, so it can be shown again and again. */
#ifndef LAPSE_ANALYZE_LIVE_FRAME_H
#define LAPSE_ANALYZE_LIVE_FRAME_H

#include "tool/analyze/live/paths.h"
#include "tool/read/native/follow/follower.h"

enum { LIVE_HISTORY = 16 };

enum live_view { LIVE_NAMES, LIVE_TREE, LIVE_OPEN };
enum { LIVE_VIEWS = LIVE_OPEN + 1 };

/* A share is of one thread's time, so it may be over 1. */
struct live_row {
    uint32_t parent; /* the index of an earlier row, or NO_ID */
    uint32_t name;   /* NO_ID for a thread */
    enum followed_kind kind;
    bool is_hidden; /* it is blank, or would only repeat another */

    /* Of a name, or of a path in the tree. */
    double rate;
    double time_share;
    double self_share;
    double cpu_share; /* these two leave out the time that no reading has covered yet */
    double wait_share;
    int64_t median_ns; /* -1 if no call has ended */
    int64_t p99_ns;

    /* Of a name alone. The histories have a value for each refresh, the latest last. */
    uint64_t open;
    float rate_history[LIVE_HISTORY];
    float time_history[LIVE_HISTORY];

    /* Of what is open. */
    char *thread; /* its title */
    int64_t age_ns;
    bool may_have_ended;
};

struct live_frame {
    const struct model *model;
    GArray *rows[LIVE_VIEWS];    /* of struct live_row */
    uint64_t unlisted;           /* open calls that have no row */
    int64_t window_ns;           /* what the figures cover */
    struct follow_status status; /* with the events of that window alone */
};

/* Adds the rows to a frame that has all else. `histories` is a number table that frees its values with g_free(), and
 * is kept from one refresh to the next, which was `recent_ns` ago. */
void live_frame_fill(struct live_frame *frame, struct live_tree *tree, struct follower *follower, GHashTable *histories,
                     int64_t recent_ns);
void live_frame_free(struct live_frame *frame);

#endif
