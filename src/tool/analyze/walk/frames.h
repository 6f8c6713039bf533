/* A thread's stack of frames, one for each open scope.
 *
 * Only *shown* frames reach the visitor, and only they are linked: to their parent, and to the outermost shown frame of
 * their name, which a chained hash table finds in constant time at any depth.
 *
 * A scope that ends below the top leaves a hole. The frames are then *indexed*: ranked, and linked upwards as well, so
 * that such an end takes logarithmic time. Scopes that nest never pay for that. */
#ifndef LAPSE_ANALYZE_WALK_FRAMES_H
#define LAPSE_ANALYZE_WALK_FRAMES_H

#include "tool/analyze/walk/walker.h"

enum frame_flag {
    FRAME_SHOWN = 1,
    FRAME_WANTED = 2,         /* it passes every filter but the window */
    FRAME_INSIDE = 4,         /* it matches the `inside` filter */
    FRAME_HAS_REFERENCES = 8, /* it holds attributes or a span */
    FRAME_INDEXED = 16,
    FRAME_HOLE = 32, /* its scope has ended */
    FRAME_HAS_ACCOUNT = 64,
    FRAME_ORDINARY = FRAME_SHOWN | FRAME_WANTED,
};

/* What usage.c keeps for a scope that was open at a reading. */
struct usage_account {
    struct usage at_begin; /* the thread's sums */
    struct usage self;
    struct usage nested; /* as the frame's `nested_ns` */
};

struct scope_frame {
    struct instance instance;
    struct scope_frame *outermost; /* of its name; perhaps itself */
    struct scope_frame *next;      /* in its chain, if it is outermost */
    /* For an outermost frame, the length of the recursive calls that have ended in it. Any other frame holds its
     * outermost's figure as it was at its own begin. */
    int64_t nested_ns;
    uint32_t flags;
    /* The rest is not set by walk_scopes_follow_run(). */
    struct tracked_span *span;     /* with FRAME_HAS_REFERENCES */
    struct usage_account *account; /* with FRAME_HAS_ACCOUNT */
    int64_t entered_ns;            /* a turn's start, whatever the window */
    double owed_ns;                /* overhead in its self time */
    int64_t removed_ns;            /* overhead that was taken out of its children */
    uint32_t unshown_below;        /* without FRAME_SHOWN: this many frames just below it are known to lack that too */
    /* With FRAME_INDEXED. The first three are among shown frames. */
    struct scope_frame *child;
    struct scope_frame *inner; /* a ring of the frames of its name */
    struct scope_frame *outer;
    struct scope_frame *crossed_from; /* the frames between that one and this are marked as crossing already */
};

static inline void link_frame(struct walked_thread *thread, struct scope_frame *frame)
{
    uint32_t name = frame->instance.name;
    struct scope_frame **chain = &thread->chains[name & (thread->capacity - 1)];
    struct scope_frame *outermost = *chain;
    while (outermost && outermost->instance.name != name)
        outermost = outermost->next;
    if (G_LIKELY(!outermost)) {
        outermost = frame;
        frame->next = *chain;
        *chain = frame;
    }
    frame->outermost = outermost;
    frame->instance.parent = thread->visible;
    thread->visible = &frame->instance;
}

static inline void unlink_frame(struct walked_thread *thread, const struct scope_frame *frame)
{
    if (G_LIKELY(frame->outermost == frame))
        thread->chains[frame->instance.name & (thread->capacity - 1)] = frame->next;
    thread->visible = frame->instance.parent;
}

static inline void count_if_open(const struct walker *walker, const struct instance *instance)
{
    if (G_UNLIKELY(instance->flags & INSTANCE_OPEN))
        walker->model->problems[PROBLEM_OPEN_SCOPES] += !walker_process(walker, instance->thread)->is_excerpt;
}

/* Returns a new top frame, to be filled in. The others may move. */
struct scope_frame *frames_push(struct walked_thread *thread);

/* The open frame at a position from the top, ready to be concluded and removed. */
struct scope_frame *frames_at(struct walked_thread *thread, uint32_t position);
void frames_remove(struct walked_thread *thread, struct scope_frame *frame);

/* The innermost shown scope that began at or before `time_ns`, or NULL. It takes logarithmic time. */
struct instance *frames_shown_around(struct walked_thread *thread, int64_t time_ns);

/* Closes the holes and drops the index. It must precede showing a frame that is not the top one. */
void frames_compact(struct walked_thread *thread);

#endif
