/* The entry points of the macros that take a literal. Once a site has its label, each is one test and the
 * recorder's fast path; everything else is kept out of line, so that the usual path needs no stack frame.
 * The core tier builds this file on its own, without libc. */
#include "runtime/annotate/macros/site.h"
#include "runtime/record/shortcuts.h"

#if __STDC_HOSTED__
#define make_label lapse_site_make_label
#else
static lapse_label make_label(const struct lapse_site *site)
{
    const char *name = site->name ? site->name : "";
    bool has_both = site->function && site->name;
    const char *parts[] = { site->function ? site->function : "", has_both ? " (" : "", name, has_both ? ")" : "" };
    char text[128];
    size_t bytes = 0;
    for (size_t i = 0; i < LAPSE_COUNT(parts); i++)
        for (const char *next = parts[i]; *next && bytes < sizeof text; next++)
            text[bytes++] = *next;
    return lapse_record_label(0, text, bytes, site->file, site->line, 0);
}
#endif

lapse_label lapse_site_register(struct lapse_site *site)
{
    lapse_label label = make_label(site);
    /* Release, paired with site_cached_label(). Threads that race here store the same label. */
    if (label)
        __atomic_store_n(&site->label, label, __ATOMIC_RELEASE);
    return label;
}

void lapse_site_mark(struct lapse_site *site)
{
    if (__STDC_HOSTED__ && !lapse_is_listening())
        return;
    struct lapse_event event = { .label = site_label(site) };
    lapse_record_mark(&event);
    if (is_forwarding())
        lapse_forward_global_mark(&event);
}

#if __STDC_HOSTED__
/* A site's `reserved` is a copy of its label, made once it is known that the label is short and that no NVTX tool is or
 * ever will be attached. Acquire and release are as for the label itself. */
static inline lapse_label direct_label(const struct lapse_site *site)
{
    return __atomic_load_n(&site->reserved, __ATOMIC_ACQUIRE);
}

static lapse_label label_for_slow_path(struct lapse_site *site)
{
    lapse_label label = site_label(site);
    if (label_is_short(label) && is_fast_path(label))
        __atomic_store_n(&site->reserved, label, __ATOMIC_RELEASE);
    return label;
}

LAPSE_NOINLINE static uint64_t begin_for_all(struct lapse_site *site, struct lapse_scope_home home)
{
    if (!lapse_is_listening())
        return 0;
    return site_begin_event(&(struct lapse_event){ .label = label_for_slow_path(site) }, home);
}

LAPSE_NOINLINE static uint64_t begin_slow(struct lapse_site *site, struct lapse_scope_home home)
{
    lapse_label label = site_cached_label(site);
    return label_is_ignored(label) && is_fast_path(label) ? 0 : begin_for_all(site, home);
}

LAPSE_HOT LAPSE_NOINLINE uint64_t lapse_site_enter(struct lapse_site *site, uintptr_t anchor)
{
    lapse_label label = direct_label(site);
    return LAPSE_LIKELY(label) ? record_scope_begin_anchored(label, anchor)
                               : begin_slow(site, LAPSE_SCOPE_HOME(anchor));
}

LAPSE_NOINLINE uint64_t lapse_site_begin(struct lapse_site *site)
{
    lapse_label label = direct_label(site);
    return LAPSE_LIKELY(label) ? lapse_record_scope_begin(label) : begin_slow(site, LAPSE_SCOPE_HOME(0));
}

/* The gate is checked again because a `goto` past a scope macro leaves its token unset. */
LAPSE_NOINLINE static void end_slow(uint64_t token)
{
    lapse_record_scope_end(token & ~LAPSE_TOKEN_FORWARDED);
    if (token & LAPSE_TOKEN_FORWARDED && is_forwarding())
        lapse_forward_scope_end();
}

LAPSE_HOT void lapse_site_end(uint64_t token)
{
    record_scope_end_or(token, end_slow);
}

LAPSE_NOINLINE static void count_slow(struct lapse_site *site, double amount, bool is_delta)
{
    if (!lapse_is_listening())
        return;
    lapse_label label = label_for_slow_path(site);
    (is_delta ? lapse_record_counter_add : lapse_record_counter_set)(label, amount);
    if (is_forwarding())
        lapse_forward_counter(&(struct lapse_event){ .label = label }, amount, is_delta);
}

LAPSE_INLINE void count(struct lapse_site *site, double amount, bool is_delta)
{
    lapse_label label = direct_label(site);
    if (LAPSE_LIKELY(label))
        record_count(label, amount, is_delta);
    else
        count_slow(site, amount, is_delta);
}
#else
/* The small tiers know of a switch of tasks from their port, and need no anchor. */
uint64_t lapse_site_enter(struct lapse_site *site, uintptr_t anchor)
{
    (void)anchor;
    return lapse_record_scope_begin(site_label(site));
}

uint64_t lapse_site_begin(struct lapse_site *site)
{
    return lapse_site_enter(site, 0);
}

void lapse_site_end(uint64_t token)
{
    lapse_record_scope_end(token);
}

LAPSE_INLINE void count(struct lapse_site *site, double amount, bool is_delta)
{
    (is_delta ? lapse_record_counter_add : lapse_record_counter_set)(site_label(site), amount);
}
#endif

void lapse_site_add(struct lapse_site *site, double delta)
{
    count(site, delta, true);
}

void lapse_site_set(struct lapse_site *site, double value)
{
    count(site, value, false);
}
