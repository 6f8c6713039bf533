/* The NVTX model: marks and ranges here, and attributes, names, locks and flows in the headers below. Everything
 * reaches the recording and any attached NVTX tool. docs/nvtx-api.md is the manual.
 *
 * Any thread may make these calls. They copy their strings and keep errno. With nobody listening an event costs one
 * load and a branch, and the macros evaluate no attribute. A plain call cannot fail: it leaves out what is wrong, and
 * the trace counts the mistake. A lapse_try_* call checks even with nobody listening, and either does it all and
 * returns 0, or does nothing and returns an `enum lapse_error`. */
#ifndef LAPSE_LAPSE_H
#define LAPSE_LAPSE_H

#include <lapse/attributes.h>
#include <lapse/flow.h>
#include <lapse/guard.h>
#include <lapse/lock.h>
#include <lapse/recording.h>
#include <lapse/resource.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A process range. All zero is no range, which is what starts while nobody listens, and ending it does nothing. */
typedef struct lapse_range {
    uint64_t id;
} lapse_range;

/* The exported twins of the inline functions below. Each is safe to call while nobody listens. */
LAPSE_EVENT_API void lapse_emit_mark(lapse_domain *domain, const char *message);
LAPSE_EVENT_API void lapse_emit_mark_wide(lapse_domain *domain, const wchar_t *message);
LAPSE_EVENT_API void lapse_emit_mark_with(lapse_domain *domain, const struct lapse_attributes *attributes);
LAPSE_EVENT_API void lapse_emit_push(lapse_domain *domain, const char *message);
LAPSE_EVENT_API void lapse_emit_push_wide(lapse_domain *domain, const wchar_t *message);
LAPSE_EVENT_API void lapse_emit_push_with(lapse_domain *domain, const struct lapse_attributes *attributes);
LAPSE_EVENT_API void lapse_emit_pop(lapse_domain *domain);
LAPSE_EVENT_API lapse_range lapse_emit_range_start_with(lapse_domain *domain,
                                                        const struct lapse_attributes *attributes);
LAPSE_EVENT_API void lapse_emit_range_end(lapse_range range);

/* Marks: instants. */

static inline void lapse_mark(lapse_domain *domain, const char *message)
{
    if (lapse_is_listening())
        lapse_emit_mark(domain, message);
}

static inline void lapse_mark_wide(lapse_domain *domain, const wchar_t *message)
{
    if (lapse_is_listening())
        lapse_emit_mark_wide(domain, message);
}

static inline void lapse_mark_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    if (lapse_is_listening())
        lapse_emit_mark_with(domain, attributes);
}

LAPSE_API int lapse_try_mark(lapse_domain *domain, const struct lapse_attributes *attributes);

/* In this and the macros below, the rest is what LAPSE_ATTRIBUTES() takes. */
#define LAPSE_MARK(domain, ...) \
    (lapse_is_listening() ? lapse_emit_mark_with(domain, LAPSE_ATTRIBUTES_AT_(__VA_ARGS__)) : (void)0)

/* Thread ranges: a pop ends the innermost push of the same thread and domain. */

/* A paused recording follows them too, so that each pop finds its own push. */
static inline bool lapse_follows_pushes_(void)
{
    return lapse_gate_has(LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED);
}

static inline void lapse_push(lapse_domain *domain, const char *message)
{
    if (lapse_follows_pushes_())
        lapse_emit_push(domain, message);
}

static inline void lapse_push_wide(lapse_domain *domain, const wchar_t *message)
{
    if (lapse_follows_pushes_())
        lapse_emit_push_wide(domain, message);
}

static inline void lapse_push_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    if (lapse_follows_pushes_())
        lapse_emit_push_with(domain, attributes);
}

static inline void lapse_pop(lapse_domain *domain)
{
    if (lapse_follows_pushes_())
        lapse_emit_pop(domain);
}

/* After an error nothing was pushed, so don't pop. */
LAPSE_API int lapse_try_push(lapse_domain *domain, const struct lapse_attributes *attributes);

#define LAPSE_PUSH(domain, ...) \
    (lapse_follows_pushes_() ? lapse_emit_push_with(domain, LAPSE_ATTRIBUTES_AT_(__VA_ARGS__)) : (void)0)

struct lapse_pushed_ {
    lapse_domain *domain;
    bool is_open;
};

static inline struct lapse_pushed_ lapse_pushed_open_(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    struct lapse_pushed_ pushed = { domain, attributes != NULL };
    if (attributes)
        lapse_emit_push_with(domain, attributes);
    return pushed;
}

static inline void lapse_pushed_close_(const struct lapse_pushed_ *pushed)
{
    if (pushed->is_open)
        lapse_emit_pop(pushed->domain);
}

/* A declaration that pushes now, and pops when its block ends. */
#define LAPSE_SCOPED_RANGE(domain, ...)                                                         \
    LAPSE_GUARD_(struct lapse_pushed_, lapse_pushed_close_) =                                   \
        lapse_follows_pushes_() ? lapse_pushed_open_(domain, LAPSE_ATTRIBUTES_AT_(__VA_ARGS__)) \
                                : lapse_pushed_open_(LAPSE_GLOBAL, NULL)

/* Process ranges: free to overlap, and to end on any thread. */

static inline lapse_range lapse_no_range_(void)
{
    lapse_range none = { 0 };
    return none;
}

#define LAPSE_RANGE_START(domain, ...) \
    (lapse_is_listening() ? lapse_emit_range_start_with(domain, LAPSE_ATTRIBUTES_AT_(__VA_ARGS__)) : lapse_no_range_())

static inline lapse_range lapse_range_start(lapse_domain *domain, const char *message)
{
    return LAPSE_RANGE_START(domain, .message = message);
}

static inline lapse_range lapse_range_start_wide(lapse_domain *domain, const wchar_t *message)
{
    return LAPSE_RANGE_START(domain, .wide_message = message);
}

static inline lapse_range lapse_range_start_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    return lapse_is_listening() ? lapse_emit_range_start_with(domain, attributes) : lapse_no_range_();
}

static inline void lapse_range_end(lapse_range range)
{
    if (range.id)
        lapse_emit_range_end(range);
}

static inline void lapse_range_close_(const lapse_range *range)
{
    lapse_range_end(*range);
}

/* A declaration that starts a process range now, and ends it when its block ends. Unlike LAPSE_SCOPED_RANGE it nests in
 * nothing, so the block may move to another thread meanwhile, as a coroutine's does. */
#define LAPSE_SCOPED_PROCESS_RANGE(domain, ...) \
    LAPSE_GUARD_(lapse_range, lapse_range_close_) = LAPSE_RANGE_START(domain, __VA_ARGS__)

/* After an error `*range` is no range. */
LAPSE_API int lapse_try_range_start(lapse_domain *domain, const struct lapse_attributes *attributes,
                                    lapse_range *range);

/* Thread names. They hold for a recording that starts later, too. Kernel id 0 is the calling thread. */

LAPSE_API void lapse_thread_name(const char *name);
LAPSE_API void lapse_thread_name_wide(const wchar_t *name);
LAPSE_API void lapse_thread_name_by_id(uint32_t kernel_id, const char *name);
LAPSE_API void lapse_thread_name_by_id_wide(uint32_t kernel_id, const wchar_t *name);

#ifdef __cplusplus
}
#endif

#endif
