/* Domains, and the strings and categories that belong to them. None is ever freed, so a stale pointer is harmless. */
#ifndef LAPSE_SUPPORT_DOMAIN_H
#define LAPSE_SUPPORT_DOMAIN_H

#include "runtime/record/events.h"
#include "runtime/support/trie.h"

#include <lapse/attributes.h>

/* An NVTX tool's handle for something. A tool forgets all that was in a domain when that is destroyed, so each creation
 * of a domain in the tool gets a new generation, and a handle is valid only while its generation is its domain's.
 * Generation 0 means that the tool has no such thing. */
struct lapse_tool_handle {
    uint64_t value;
    uint32_t generation;
};

struct lapse_domain {
    struct lapse_trie_node node;
    uint32_t id;         /* the recorder's */
    lapse_label unnamed; /* the label of events that bring their own name; 0 until one does */
    uint32_t users;      /* the number of creates minus that of destroys */
    uint32_t category_count;
    struct lapse_trie strings, categories;
    struct lapse_trie schemas; /* the payload schemas that were registered with an NVTX tool */
    struct lapse_tool_handle tool;
};

struct lapse_string {
    struct lapse_trie_node node;
    struct lapse_domain *domain;
    lapse_label label;
    struct lapse_tool_handle tool;
};

struct lapse_category {
    struct lapse_trie_node node;
    struct lapse_domain *domain;
    uint32_t number;
    struct lapse_tool_handle tool;
};

/* What LAPSE_GLOBAL stands for. Past the public entry points a domain is never NULL. */
extern LAPSE_HIDDEN struct lapse_domain lapse_global_domain;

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
    if (LAPSE_UNLIKELY(!label)) {
        label = lapse_record_label(domain->id, "", 0, NULL, 0, 0);
        /* Release, paired with the acquire above: whoever uses the label sees its definition. */
        __atomic_store_n(&domain->unnamed, label, __ATOMIC_RELEASE);
    }
    return label;
}

#endif
