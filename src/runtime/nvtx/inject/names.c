/* Hands out and checks the handles of domains and registered strings. */
#include "runtime/nvtx/inject/names.h"

#include "runtime/support/text.h"
#include "runtime/support/trie.h"

struct lapse_array lapse_inject_domains;
struct lapse_array lapse_inject_strings;
_Atomic lapse_label lapse_inject_global_unnamed;

struct registered_string {
    struct lapse_trie_node node; /* keyed by label */
    uintptr_t handle;
};

static struct lapse_trie string_by_label;
static _Atomic uint32_t string_count; /* slot 0 is never used */

/* Every event needs its domain's label first, so this is where callbacks wait for the recorder to start. */
static lapse_label unnamed_in(uint32_t domain)
{
    lapse_record_resolve();
    return lapse_record_label(domain, "", 0, NULL, 0, 0);
}

struct lapse_event_domain lapse_inject_domain_slow(nvtx_domain handle)
{
    if (handle) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
        struct lapse_domain_slot *slot = lapse_inject_domain_slot(handle);
        if (slot && slot->unnamed)
            return (struct lapse_event_domain){ (uint32_t)((uintptr_t)handle - LAPSE_DOMAIN_TAG), slot->unnamed };
    }
    if (!lapse_inject_global_unnamed)
        lapse_inject_global_unnamed = unnamed_in(0);
    return (struct lapse_event_domain){ 0, lapse_inject_global_unnamed };
}

nvtx_domain lapse_inject_create_domain(const char *name)
{
    lapse_inject_domain(NULL); /* the recorder must have read which domains to leave out */
    uint32_t id = lapse_record_domain(name, lapse_text_bytes(name));
    struct lapse_domain_slot *slot = lapse_array_make(&lapse_inject_domains, id, sizeof *slot);
    if (slot) {
        if (!slot->unnamed)
            slot->unnamed = unnamed_in(id);
        slot->users++;
    }
    return (nvtx_domain)((uintptr_t)LAPSE_DOMAIN_TAG + id);
}

void lapse_inject_destroy_domain(nvtx_domain handle)
{
    if (!handle)
        return; /* Python destroys the global domain as it exits */
    struct lapse_domain_slot *slot = lapse_inject_domain_slot(handle);
    uint32_t users = slot ? slot->users : 0;
    while (users && !atomic_compare_exchange_weak(&slot->users, &users, users - 1))
        continue;
    if (!users)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
}

static const struct registered_string *add_string(uint32_t domain, lapse_label label)
{
    uint32_t index = ++string_count;
    struct lapse_string_slot *slot = lapse_array_make(&lapse_inject_strings, index, sizeof *slot);
    if (!slot)
        return NULL;
    static const _Atomic uint32_t global_users = 1;
    slot->domain_id = domain;
    slot->domain = domain ? (nvtx_domain)((uintptr_t)LAPSE_DOMAIN_TAG + domain) : NULL;
    slot->users = domain ? &lapse_inject_domain_slot(slot->domain)->users : &global_users;
    /* Release, paired with the acquire in lapse_inject_string(). */
    atomic_store_explicit(&slot->label, label, memory_order_release);
    struct registered_string string = { .handle = (uintptr_t)LAPSE_STRING_TAG + index };
    return lapse_trie_add(&string_by_label, label, "", 0, &string, sizeof string);
}

/* `python -m nvtx` registers a string before every push, so one that exists takes no lock and no memory. */
nvtx_string lapse_inject_register(nvtx_domain domain, const char *text)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    lapse_label label = lapse_record_label(target.id, text ? text : "", lapse_text_bytes(text), NULL, 0, 0);
    const struct registered_string *string = lapse_trie_find(&string_by_label, label, "", 0);
    if (!string && label)
        string = add_string(target.id, label);
    return (nvtx_string)(string ? string->handle : LAPSE_STRING_TAG);
}
