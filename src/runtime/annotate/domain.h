/* Domains, and the strings and categories that belong to them. None is ever freed, so a stale pointer is harmless. */
#ifndef LAPSE_ANNOTATE_DOMAIN_H
#define LAPSE_ANNOTATE_DOMAIN_H

#include "runtime/annotate/cache.h"
#include "runtime/record/events.h"

#include <lapse/attributes.h>

/* What an NVTX tool calls something. A tool forgets all that was in a domain when it is destroyed, so the handle is
 * good only while `epoch` is the one in the domain's own handle. Epoch 0 means that the tool has not been told. */
struct lapse_tool_handle {
    uint64_t value;
    uint32_t epoch;
};

struct lapse_domain {
    struct lapse_cached cached;
    uint32_t id;         /* the recorder's */
    lapse_label unnamed; /* the label of events that bring their own name; 0 until one does */
    uint32_t users;      /* creates less destroys */
    uint32_t category_count;
    struct lapse_cache strings, categories;
    struct lapse_cache schemas; /* the forwarder's */
    struct lapse_tool_handle tool;
};

struct lapse_string {
    struct lapse_cached cached;
    struct lapse_domain *domain;
    lapse_label label;
    struct lapse_tool_handle tool;
};

struct lapse_category {
    struct lapse_cached cached;
    struct lapse_domain *domain;
    uint32_t number;
    struct lapse_tool_handle tool;
};

/* What LAPSE_GLOBAL stands for. Past the public entry points a domain is never NULL. */
extern struct lapse_domain lapse_global_domain;

static inline struct lapse_domain *lapse_domain_or_global(lapse_domain *domain)
{
    return domain ? domain : &lapse_global_domain;
}

static inline bool lapse_domain_is_destroyed(const struct lapse_domain *domain)
{
    return domain->id && !__atomic_load_n(&domain->users, __ATOMIC_RELAXED);
}

/* The domain for a plain call, which counts a destroyed one as a mistake and goes on. */
static inline struct lapse_domain *lapse_domain_use(lapse_domain *domain)
{
    if (domain && lapse_domain_is_destroyed(domain))
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    return lapse_domain_or_global(domain);
}

static inline lapse_label lapse_domain_unnamed(struct lapse_domain *domain)
{
    lapse_label label = __atomic_load_n(&domain->unnamed, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!label, 0)) {
        label = lapse_record_label(domain->id, "", 0, NULL, 0, 0);
        /* Release, paired with the acquire above: whoever uses the label sees its definition. */
        __atomic_store_n(&domain->unnamed, label, __ATOMIC_RELEASE);
    }
    return label;
}

/* lapse_category_register() for a name that need not be terminated. */
struct lapse_category *lapse_domain_category(struct lapse_domain *domain, const char *name, size_t name_bytes);

#endif
