/* Creates domains, and registers their strings and categories. */
#include "runtime/annotate/model/attributes.h"

static struct lapse_domain *find_or_add_domain(const char *name, size_t name_bytes)
{
    static struct lapse_trie domains;
    struct lapse_domain *domain = lapse_trie_find(&domains, 0, name, name_bytes);
    if (domain)
        return domain;
    struct lapse_domain fresh = { .id = lapse_record_domain(name, name_bytes) };
    return fresh.id ? lapse_trie_add(&domains, 0, name, name_bytes, &fresh, sizeof fresh) : NULL;
}

lapse_domain *lapse_domain_create(const char *name)
{
    uint32_t listeners = lapse_listeners();
    struct lapse_domain *domain = name && *name ? find_or_add_domain(name, lapse_text_bytes(name)) : NULL;
    if (!domain)
        return LAPSE_GLOBAL;
    __atomic_add_fetch(&domain->users, 1, __ATOMIC_RELAXED);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_domain_create(domain);
    return domain;
}

lapse_domain *lapse_domain_create_wide(const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    return lapse_domain_create(lapse_scratch_narrow(&scratch, name));
}

void lapse_domain_destroy(lapse_domain *domain)
{
    if (!domain)
        return;
    uint32_t listeners = lapse_listeners();
    uint32_t users = __atomic_load_n(&domain->users, __ATOMIC_RELAXED);
    do {
        if (!users) {
            lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
            return;
        }
    } while (!__atomic_compare_exchange_n(&domain->users, &users, users - 1, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (users == 1 && LAPSE_FORWARDS(listeners))
        lapse_forward_domain_destroy(domain);
}

static struct lapse_string *find_or_add_string(struct lapse_domain *domain, const char *text, size_t bytes)
{
    struct lapse_string *string = lapse_trie_find(&domain->strings, 0, text, bytes);
    if (string)
        return string;
    struct lapse_string fresh = { .domain = domain, .label = lapse_record_label(domain->id, text, bytes, NULL, 0, 0) };
    return fresh.label ? lapse_trie_add(&domain->strings, 0, text, bytes, &fresh, sizeof fresh) : NULL;
}

const lapse_string *lapse_string_register(lapse_domain *domain, const char *text)
{
    uint32_t listeners = lapse_listeners();
    struct lapse_string *string =
        find_or_add_string(lapse_domain_use(domain), text ? text : "", lapse_text_bytes(text));
    if (string && LAPSE_FORWARDS(listeners))
        lapse_forward_string(string);
    return string;
}

const lapse_string *lapse_string_register_wide(lapse_domain *domain, const wchar_t *text)
{
    LAPSE_SCRATCH(scratch);
    return lapse_string_register(domain, lapse_scratch_narrow(&scratch, text));
}

void lapse_string_register_many(lapse_domain *domain, const char *const *texts, size_t count,
                                const lapse_string **strings)
{
    for (size_t i = 0; i < count; i++)
        strings[i] = lapse_string_register(domain, texts[i]);
}

/* Threads that race to add one name each take a number, and all but the winner's go unused. */
struct lapse_category *lapse_domain_category(struct lapse_domain *domain, const char *name, size_t name_bytes)
{
    struct lapse_category *category = lapse_trie_find(&domain->categories, 0, name, name_bytes);
    if (category)
        return category;
    struct lapse_category fresh = { .domain = domain,
                                    .number = __atomic_add_fetch(&domain->category_count, 1, __ATOMIC_RELAXED) };
    category = lapse_trie_add(&domain->categories, 0, name, name_bytes, &fresh, sizeof fresh);
    if (category && category->number == fresh.number)
        lapse_record_category(domain->id, category->number, name, name_bytes);
    return category;
}

const lapse_category *lapse_category_register(lapse_domain *domain, const char *name)
{
    uint32_t listeners = lapse_listeners();
    struct lapse_category *category =
        lapse_domain_category(lapse_domain_use(domain), name ? name : "", lapse_text_bytes(name));
    if (category && LAPSE_FORWARDS(listeners))
        lapse_forward_category(category);
    return category;
}

const lapse_category *lapse_category_register_wide(lapse_domain *domain, const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    return lapse_category_register(domain, lapse_scratch_narrow(&scratch, name));
}

void lapse_category_register_many(lapse_domain *domain, const char *const *names, size_t count,
                                  const lapse_category **categories)
{
    for (size_t i = 0; i < count; i++)
        categories[i] = lapse_category_register(domain, names[i]);
}

uint32_t lapse_category_id(const lapse_category *category)
{
    return category ? category->number : 0;
}
