/* Domains, labels and categories.
 *
 * A name is defined in the trace first and remembered afterwards, so a full buffer costs no memory. Contexts that race
 * to define one name each write a definition, and then all use the one that was remembered first. */
#include "runtime/embedded/buffer.h"
#include "runtime/support/text.h"
#include "runtime/support/trie.h"

struct defined_name {
    struct lapse_trie_node node;
    uint32_t id;
    const struct defined_name *previous_label;
};

static const struct defined_name *last_label;

bool lapse_embedded_define(enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count)
{
    if (!lapse_buffer_open_entry(type, lapse_entry_bytes(values, count)))
        return false;
    for (size_t i = 0; i < count; i++)
        lapse_buffer_put_values(values[i].text ? "t" : "u", &values[i], 1);
    lapse_buffer_close_entry();
    return true;
}

static struct lapse_wire_value fitted(const char *name, size_t name_bytes)
{
    return lapse_wire_text(name, lapse_embedded_fit(name, name_bytes));
}

uint32_t lapse_record_domain(const char *name, size_t name_bytes)
{
    static struct lapse_trie domains;
    static uint32_t last_id;
    const struct defined_name *found = lapse_trie_find(&domains, 0, name, name_bytes);
    if (found || !name_bytes || !lapse_embedded_enter(0))
        return found ? found->id : 0;
    struct defined_name domain = { .id = ++last_id };
    bool is_defined = lapse_embedded_define(LAPSE_ENTRY_DOMAIN,
                                            LAPSE_WIRE_VALUES(lapse_wire_number(domain.id), fitted(name, name_bytes)));
    last_id -= !is_defined;
    lapse_embedded_leave();
    found = is_defined ? lapse_trie_add(&domains, 0, name, name_bytes, &domain, sizeof domain) : NULL;
    return found ? found->id : 0;
}

lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level)
{
    static struct lapse_trie labels;
    /* A file is known by its hash, as its text is never needed again. */
    uint64_t site = (uint64_t)(lapse_text_hash(file, lapse_text_bytes(file)) + level) << 32 | (line ^ domain << 20);
    name = name ? name : "";
    struct defined_name *found = lapse_trie_find(&labels, site, name, name_bytes);
    if (found)
        return found->id;
    struct defined_name label = { .id = lapse_embedded_label(domain, name, name_bytes, file, line, level) };
    found = label.id ? lapse_trie_add(&labels, site, name, name_bytes, &label, sizeof label) : NULL;
    /* Release, paired with the acquire in lapse_record_label_name(). */
    while (found && found->id == label.id &&
           !__atomic_compare_exchange_n(&last_label, &found->previous_label, found, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return found ? found->id : label.id;
}

lapse_label lapse_record_label_hold(uint32_t domain, const char *name, size_t name_bytes)
{
    return lapse_record_label(domain, name, name_bytes, NULL, 0, 0);
}

void lapse_record_label_release(lapse_label label)
{
    (void)label;
}

const char *lapse_record_label_name(lapse_label id)
{
    const struct defined_name *label = __atomic_load_n(&last_label, __ATOMIC_ACQUIRE);
    while (label && label->id != id)
        label = label->previous_label;
    return label ? label->node.name : "";
}

void lapse_record_category(uint32_t domain, uint32_t number, const char *name, size_t name_bytes)
{
    if (!lapse_embedded_enter(0))
        return;
    lapse_embedded_define(LAPSE_ENTRY_CATEGORY, LAPSE_WIRE_VALUES(lapse_wire_number(domain), lapse_wire_number(number),
                                                                  fitted(name, name_bytes)));
    lapse_embedded_leave();
}
