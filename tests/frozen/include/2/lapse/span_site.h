/* What the macros of <lapse/span.h> expand to: a descriptor for each call site, and the calls that take one.
 * Compiled programs depend on all of this, so it only ever grows. Use the macros rather than these calls. */
#ifndef LAPSE_SPAN_SITE_H
#define LAPSE_SPAN_SITE_H

#include <lapse/layer.h>
#include <lapse/site.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LAPSE_SPAN_SITE_VERSION 1

/* Lapse copies the strings when a site is first used, and keeps no pointer to it, so its library may be unloaded.
 *
 * Each listener has a bit of the gate and a filter that never changes. So a site asks each once, and keeps the answer
 * in that bit of `muted` or `accepted`. */
struct lapse_span_site {
    uint32_t muted;    /* Lapse's own; starts as 0 */
    uint32_t accepted; /* likewise */
    void *known;       /* likewise */
    uint16_t version;
    uint16_t level;
    uint32_t line;
    const char *target;
    const char *name;
    const char *file;
};

/* Asks the listeners that have not been asked, and returns whether any that is on wants the site. */
LAPSE_API bool lapse_span_site_decide(struct lapse_span_site *site);

static inline bool lapse_span_site_is_wanted_(struct lapse_span_site *site)
{
    uint32_t listeners =
        __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & ~__atomic_load_n(&site->muted, __ATOMIC_RELAXED);
    if (__builtin_expect(!listeners, 1))
        return false;
    return !(listeners & ~__atomic_load_n(&site->accepted, __ATOMIC_RELAXED)) || lapse_span_site_decide(site);
}

/* Whether a span that nobody wants now will have its turns recorded once a pause ends. */
static inline bool lapse_span_site_awaits_recording_(struct lapse_span_site *site)
{
    return __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_PAUSED &&
           !(__atomic_load_n(&site->muted, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD);
}

/* These do nothing until lapse_span_site_decide() has been called for the site, with a listener or a pause. */
LAPSE_EVENT_API lapse_span *lapse_emit_span(struct lapse_span_site *site, const struct lapse_field *fields,
                                            size_t count);
LAPSE_EVENT_API lapse_span *lapse_emit_span_under(struct lapse_span_site *site, lapse_span *parent,
                                                  const struct lapse_field *fields, size_t count);
LAPSE_EVENT_API void lapse_emit_event(struct lapse_span_site *site, const struct lapse_field *fields, size_t count);

#ifdef __cplusplus
}
#endif

#define LAPSE_UNWRAP_(...) __VA_ARGS__
#define LAPSE_SPAN_SITE_VALUE_(level, target, name)                                  \
    {                                                                                \
        0, 0, NULL, LAPSE_SPAN_SITE_VERSION, level, __LINE__, target, name, __FILE__ \
    }

/* LAPSE_WITH_FIELDS_ calls `function` with the bracketed `arguments`, the fields and their count. It is one
 * expression, so in C++ the temporaries that fields point into outlive the call. */
#ifdef __cplusplus
extern "C++" {
#include <initializer_list>

/* Hidden for the reason that HiddenSite is. */
struct __attribute__((visibility("hidden"))) lapse_hidden_span_site_ {
    struct lapse_span_site site;
};

template <typename Function, typename... Arguments>
static inline auto lapse_with_fields_(Function function, std::initializer_list<lapse_field> fields,
                                      Arguments... arguments) -> decltype(function(arguments..., nullptr, 0))
{
    return function(arguments..., fields.begin(), fields.size());
}
}
#define LAPSE_SPAN_SITE_(level, target, name) \
    LAPSE_CONSTANT_ static lapse_hidden_span_site_ lapse_here_ = { LAPSE_SPAN_SITE_VALUE_(level, target, name) }
#define LAPSE_HERE_ (&lapse_here_.site)
#define LAPSE_WITH_FIELDS_(function, arguments, ...) \
    lapse_with_fields_(function, { __VA_ARGS__ }, LAPSE_UNWRAP_ arguments)
#else
#define LAPSE_SPAN_SITE_(level, target, name) \
    static struct lapse_span_site lapse_here_ = LAPSE_SPAN_SITE_VALUE_(level, target, name)
#define LAPSE_HERE_ (&lapse_here_)
#define LAPSE_WITH_FIELDS_(function, arguments, ...)                                                         \
    __extension__({                                                                                          \
        const struct lapse_field lapse_fields_[] = { __VA_ARGS__ };                                          \
        function(LAPSE_UNWRAP_ arguments, lapse_fields_, sizeof lapse_fields_ / sizeof(struct lapse_field)); \
    })
#endif

static inline lapse_span *lapse_as_span_(lapse_span *span)
{
    return span;
}

/* With `outlasts_pause`, a span is made in a pause too, but with no fields. `arguments` are bracketed. */
#define LAPSE_MAKE_SPAN_(function, arguments, outlasts_pause, level, target, name, ...)                  \
    __extension__({                                                                                      \
        LAPSE_SPAN_SITE_(level, target, name);                                                           \
        __builtin_expect(!__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED), 1) ? NULL                      \
        : lapse_span_site_is_wanted_(LAPSE_HERE_) ? LAPSE_WITH_FIELDS_(function, arguments, __VA_ARGS__) \
        : (outlasts_pause) && lapse_span_site_awaits_recording_(LAPSE_HERE_)                             \
            ? function(LAPSE_UNWRAP_ arguments, NULL, 0)                                                 \
            : NULL;                                                                                      \
    })
#define LAPSE_SPAN_(...) LAPSE_MAKE_SPAN_(lapse_emit_span, (LAPSE_HERE_), true, __VA_ARGS__)
#define LAPSE_SPAN_OF_SCOPE_(...) LAPSE_MAKE_SPAN_(lapse_emit_span, (LAPSE_HERE_), false, __VA_ARGS__)
#define LAPSE_SPAN_UNDER_(parent, ...) \
    LAPSE_MAKE_SPAN_(lapse_emit_span_under, (LAPSE_HERE_, lapse_as_span_(parent)), true, __VA_ARGS__)

#define LAPSE_EVENT_(level, target, name, ...)                                \
    __extension__({                                                           \
        LAPSE_SPAN_SITE_(level, target, name);                                \
        if (lapse_span_site_is_wanted_(LAPSE_HERE_))                          \
            LAPSE_WITH_FIELDS_(lapse_emit_event, (LAPSE_HERE_), __VA_ARGS__); \
    })

/* Turns `target, a, b` into `target, __func__, LAPSE_FIELD("a", a), LAPSE_FIELD("b", b)`. */
#define LAPSE_NAME_FIELDS_(...)                                                                                 \
    LAPSE_PICK_(__VA_ARGS__, LAPSE_NAMED_12_, LAPSE_NAMED_11_, LAPSE_NAMED_10_, LAPSE_NAMED_9_, LAPSE_NAMED_8_, \
                LAPSE_NAMED_7_, LAPSE_NAMED_6_, LAPSE_NAMED_5_, LAPSE_NAMED_4_, LAPSE_NAMED_3_, LAPSE_NAMED_2_, \
                LAPSE_NAMED_1_, LAPSE_NAMED_0_, )                                                               \
    (__VA_ARGS__)
#define LAPSE_PICK_(target, a, b, c, d, e, f, g, h, i, j, k, l, picked, ...) picked
#define LAPSE_NAMED_0_(t) t, __func__
#define LAPSE_NAMED_1_(t, a) LAPSE_NAMED_0_(t), LAPSE_FIELD(#a, a)
#define LAPSE_NAMED_2_(t, a, b) LAPSE_NAMED_1_(t, a), LAPSE_FIELD(#b, b)
#define LAPSE_NAMED_3_(t, a, b, c) LAPSE_NAMED_2_(t, a, b), LAPSE_FIELD(#c, c)
#define LAPSE_NAMED_4_(t, a, b, c, d) LAPSE_NAMED_3_(t, a, b, c), LAPSE_FIELD(#d, d)
#define LAPSE_NAMED_5_(t, a, b, c, d, e) LAPSE_NAMED_4_(t, a, b, c, d), LAPSE_FIELD(#e, e)
#define LAPSE_NAMED_6_(t, a, b, c, d, e, f) LAPSE_NAMED_5_(t, a, b, c, d, e), LAPSE_FIELD(#f, f)
#define LAPSE_NAMED_7_(t, a, b, c, d, e, f, g) LAPSE_NAMED_6_(t, a, b, c, d, e, f), LAPSE_FIELD(#g, g)
#define LAPSE_NAMED_8_(t, a, b, c, d, e, f, g, h) LAPSE_NAMED_7_(t, a, b, c, d, e, f, g), LAPSE_FIELD(#h, h)
#define LAPSE_NAMED_9_(t, a, b, c, d, e, f, g, h, i) LAPSE_NAMED_8_(t, a, b, c, d, e, f, g, h), LAPSE_FIELD(#i, i)
#define LAPSE_NAMED_10_(t, a, b, c, d, e, f, g, h, i, j) \
    LAPSE_NAMED_9_(t, a, b, c, d, e, f, g, h, i), LAPSE_FIELD(#j, j)
#define LAPSE_NAMED_11_(t, a, b, c, d, e, f, g, h, i, j, k) \
    LAPSE_NAMED_10_(t, a, b, c, d, e, f, g, h, i, j), LAPSE_FIELD(#k, k)
#define LAPSE_NAMED_12_(t, a, b, c, d, e, f, g, h, i, j, k, l) \
    LAPSE_NAMED_11_(t, a, b, c, d, e, f, g, h, i, j, k), LAPSE_FIELD(#l, l)

#endif
