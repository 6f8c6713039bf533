/* What a follower tells of a recording that is being written.
 *
 * Each stream has its own time line, in nanoseconds, so times from two streams can't be compared. Pointers last only
 * until the callback returns. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_VISITOR_H
#define LAPSE_READ_NATIVE_FOLLOW_VISITOR_H

#include "tool/read/event.h"
#include "tool/read/native/catalog/catalog.h"

enum followed_kind {
    FOLLOWED_SCOPE, /* or a span's turn. Only these are on a thread's stack */
    FOLLOWED_RANGE, /* or an interval, or a scope that was recorded after it ended */
    FOLLOWED_SPAN,  /* its whole life */
    FOLLOWED_MARK,
};

struct followed_call {
    uint32_t name; /* the model's */
    uint8_t kind;
    bool is_doubtful; /* an open range or span whose end may have been skipped */
    int64_t start_ns;
    /* A scope's time as the innermost, and the part of that which an event has since closed. The visitor may take
     * these and set them to 0. */
    int64_t self_ns;
    int64_t closed_ns;
    int64_t waited_ns; /* the visitor's. A scope that is left out passes all three to its caller */
    union {            /* the visitor's; 0 at first */
        void *user;
        int64_t user_ns;
    };
};

struct followed_thread {
    const struct stream *stream;
    int64_t tid;
    char *name;
    struct followed_call *calls; /* its open scopes, outermost first */
    uint32_t depth;
    bool has_readings; /* of its usage */
    int64_t read_ns;   /* the time of the last, or of the end of a gap */
};

/* What a thread did since the last poll. Events are as a checkpoint counts them: a scope is one. */
struct followed_stretch {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t read_events;
    uint64_t skipped_events;
};

/* Any callback may be NULL. A thread's come together in each poll, and end with `caught_up`. */
struct follow_visitor {
    void *context;
    /* For a scope that has become the thread's innermost. */
    void (*begin)(void *context, struct followed_thread *thread, struct followed_call *call);
    /* For a call of any kind. A scope is still on the stack. A range's thread is the one that was read last. */
    void (*end)(void *context, struct followed_thread *thread, struct followed_call *call, int64_t end_ns);
    /* For a scope that leaves the stack with no end: that was skipped, its thread has gone, or it was too short. */
    void (*drop)(void *context, struct followed_call *call);
    /* For a reading of the thread's usage, which is at `time_ns`. */
    void (*reading)(void *context, struct followed_thread *thread, const struct reading *reading, int64_t time_ns);
    void (*caught_up)(void *context, struct followed_thread *thread, const struct followed_stretch *stretch);
    /* The name to use, in the model's domain, for one that comes with its event once the model is full. */
    const char *(*stand_in)(void *context, uint32_t domain, const char *text);
};

/* For each call that is open, and surely was until `until_ns`. A thread's scopes come together, outermost first. */
typedef void follow_open_callback(void *context, const struct followed_thread *thread, struct followed_call *call,
                                  int64_t until_ns);

#endif
