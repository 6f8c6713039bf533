/* Describes the program's own locks, for `lapse report --view locks`. Include <lapse/lapse.h> instead.
 *
 * Each thread takes a lock through acquire start, then failed or success, and after success, releasing. Many threads
 * may be at different steps at once, and a thread that holds the lock may acquire it again. */
#ifndef LAPSE_LOCK_H
#define LAPSE_LOCK_H

#include <lapse/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All zero is no lock, whose steps do nothing. */
typedef struct lapse_lock {
    uint64_t id;
} lapse_lock;

/* These work whether or not anyone is listening. Of the attributes, only the message is used. */
LAPSE_API lapse_lock lapse_lock_create(lapse_domain *domain, const char *name);
LAPSE_API lapse_lock lapse_lock_create_with(lapse_domain *domain, const struct lapse_attributes *attributes);
LAPSE_API void lapse_lock_destroy(lapse_lock lock);

/* The exported twins of the inline functions below. */
LAPSE_EVENT_API void lapse_emit_lock_acquire_start(lapse_lock lock);
LAPSE_EVENT_API void lapse_emit_lock_acquire_failed(lapse_lock lock);
LAPSE_EVENT_API void lapse_emit_lock_acquire_success(lapse_lock lock);
LAPSE_EVENT_API void lapse_emit_lock_releasing(lapse_lock lock);

/* A wait or hold that began before a pause still gets its end, in the hosted tier. */
static inline bool lapse_follows_locks_(void)
{
    return lapse_gate_has(LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED);
}

static inline void lapse_lock_acquire_start(lapse_lock lock)
{
    if (lapse_follows_locks_())
        lapse_emit_lock_acquire_start(lock);
}

static inline void lapse_lock_acquire_failed(lapse_lock lock)
{
    if (lapse_follows_locks_())
        lapse_emit_lock_acquire_failed(lock);
}

static inline void lapse_lock_acquire_success(lapse_lock lock)
{
    if (lapse_follows_locks_())
        lapse_emit_lock_acquire_success(lock);
}

/* Call it before the lock is given up. */
static inline void lapse_lock_releasing(lapse_lock lock)
{
    if (lapse_follows_locks_())
        lapse_emit_lock_releasing(lock);
}

/* After an error `*lock` is no lock. */
LAPSE_API int lapse_try_lock_create(lapse_domain *domain, const struct lapse_attributes *attributes, lapse_lock *lock);

/* These return LAPSE_ERROR_LOCK_ORDER for a step out of order, and for destroying a lock that is held or waited for.
 * They know only of steps that they made themselves, so check all of a lock's steps or none. */
LAPSE_API int lapse_try_lock_acquire_start(lapse_lock lock);
LAPSE_API int lapse_try_lock_acquire_failed(lapse_lock lock);
LAPSE_API int lapse_try_lock_acquire_success(lapse_lock lock);
LAPSE_API int lapse_try_lock_releasing(lapse_lock lock);
LAPSE_API int lapse_try_lock_destroy(lapse_lock lock);

#ifdef __cplusplus
}
#endif

#endif
