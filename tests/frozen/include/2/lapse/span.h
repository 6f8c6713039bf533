/* Structured spans and events: named work with fields, entered and left many times, on any thread. They reach the
 * recording, any attached NVTX tool, and the layers of <lapse/layer.h>. docs/spans.md is the manual.
 *
 *     lapse_span *span = LAPSE_SPAN("db", "query", LAPSE_FIELD("color", "tomato"), LAPSE_FIELD("rows", 42));
 *     lapse_span_enter(span);
 *     LAPSE_EVENT("db", "retry", LAPSE_FIELD("attempt", 2));
 *     lapse_span_exit(span);
 *     lapse_span_close(span);
 *
 * A target, a name and a level are constants. Where nobody wants them, no field is evaluated and the span is NULL,
 * which every call accepts. Any thread may make these calls. They copy their strings, keep errno and cannot fail:
 * a mistake does no harm, and the trace counts it. */
#ifndef LAPSE_SPAN_H
#define LAPSE_SPAN_H

#include <lapse/guard.h>
#include <lapse/layer.h>
#include <lapse/recording.h>
#include <lapse/span_site.h>

/* In each of these the arguments after the name, if any, are made by LAPSE_FIELD(key, value). Without a level it is
 * LAPSE_LEVEL_INFO. Without a parent it is the span that the thread entered last, and a NULL parent is none. */
#define LAPSE_SPAN(target, /* name, */...) LAPSE_SPAN_AT(LAPSE_LEVEL_INFO, target, __VA_ARGS__)
#define LAPSE_SPAN_AT(level, target, /* name, */...) LAPSE_SPAN_(level, target, __VA_ARGS__, )
#define LAPSE_SPAN_UNDER(parent, level, target, /* name, */...) LAPSE_SPAN_UNDER_(parent, level, target, __VA_ARGS__, )

#define LAPSE_EVENT(target, /* name, */...) LAPSE_EVENT_AT(LAPSE_LEVEL_INFO, target, __VA_ARGS__)
#define LAPSE_EVENT_AT(level, target, /* name, */...) LAPSE_EVENT_(level, target, __VA_ARGS__, )

/* Adds fields to a span, or changes those that it has. */
#define LAPSE_SPAN_RECORD(span, ...)                                                    \
    __extension__({                                                                     \
        lapse_span *lapse_recorded_ = (span);                                           \
        if (lapse_recorded_)                                                            \
            LAPSE_WITH_FIELDS_(lapse_emit_span_record, (lapse_recorded_), __VA_ARGS__); \
    })

/* Declarations that last until their block ends. The first enters a span, and exits it then. The others also create
 * the span, and close it. */
#define LAPSE_SCOPED_ENTER(span) LAPSE_GUARD_(lapse_span *, lapse_span_exit_guard_) = lapse_span_entered_(span)
#define LAPSE_SCOPED_SPAN(target, /* name, */...) LAPSE_SCOPED_SPAN_AT(LAPSE_LEVEL_INFO, target, __VA_ARGS__)
#define LAPSE_SCOPED_SPAN_AT(level, target, /* name, */...) \
    LAPSE_GUARD_(lapse_span *, lapse_span_close_guard_) =   \
        lapse_span_begun_(LAPSE_SPAN_OF_SCOPE_(level, target, __VA_ARGS__, ))

/* LAPSE_INSTRUMENT("db", table, rows) is a scoped span named after the function, with a field for each of up to 12
 * expressions after the target. */
#define LAPSE_INSTRUMENT(/* target, */...) LAPSE_INSTRUMENT_(LAPSE_NAME_FIELDS_(__VA_ARGS__))
#define LAPSE_INSTRUMENT_(...) LAPSE_SCOPED_SPAN(__VA_ARGS__)

#ifdef __cplusplus
extern "C" {
#endif

/* The exported twins of the inline functions below. */
LAPSE_EVENT_API void lapse_emit_span_enter(lapse_span *span);
LAPSE_EVENT_API void lapse_emit_span_exit(lapse_span *span);
LAPSE_EVENT_API void lapse_emit_span_close(lapse_span *span);
LAPSE_EVENT_API void lapse_emit_span_record(lapse_span *span, const struct lapse_field *fields, size_t count);

/* For scoped spans, which need read the clock only twice. The first enters a span that the thread has just created,
 * and the second exits and closes one. */
LAPSE_EVENT_API void lapse_emit_span_begin(lapse_span *span);
LAPSE_EVENT_API void lapse_emit_span_end(lapse_span *span);

/* Begins a turn on this thread. A span may be entered again before it is exited, and on several threads at once. */
static inline void lapse_span_enter(lapse_span *span)
{
    if (span)
        lapse_emit_span_enter(span);
}

/* Ends this thread's latest turn of the span. */
static inline void lapse_span_exit(lapse_span *span)
{
    if (span)
        lapse_emit_span_exit(span);
}

/* Ends the span's life, and frees it. Call it once, on any thread. Its children may live on. */
static inline void lapse_span_close(lapse_span *span)
{
    if (span)
        lapse_emit_span_close(span);
}

/* LAPSE_SPAN_RECORD(), for fields that are chosen at run time. */
static inline void lapse_span_record(lapse_span *span, const struct lapse_field *fields, size_t count)
{
    if (span)
        lapse_emit_span_record(span, fields, count);
}

/* The span that this thread entered last and has not exited, or NULL. It still belongs to whoever created it. */
LAPSE_EVENT_API lapse_span *lapse_span_current(void);

static inline lapse_span *lapse_span_entered_(lapse_span *span)
{
    lapse_span_enter(span);
    return span;
}

static inline lapse_span *lapse_span_begun_(lapse_span *span)
{
    if (span)
        lapse_emit_span_begin(span);
    return span;
}

static inline void lapse_span_exit_guard_(lapse_span *const *span)
{
    lapse_span_exit(*span);
}

static inline void lapse_span_close_guard_(lapse_span *const *span)
{
    if (*span)
        lapse_emit_span_end(*span);
}

#ifdef __cplusplus
}
#endif

#endif
