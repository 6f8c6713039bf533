#include "runtime/record/lane/subtotals.h"

#include "runtime/os/memory.h"

enum { FIRST_CAPACITY = 512 };

static void *keep_cache_line(void)
{
    char *memory = lapse_os_keep(2 * (size_t)LAPSE_CACHE_LINE_BYTES);
    return memory ? memory + -(uintptr_t)memory % LAPSE_CACHE_LINE_BYTES : NULL;
}
_Static_assert(sizeof(struct lapse_subtotal) == LAPSE_CACHE_LINE_BYTES, "it is one line");

static bool grow_index(struct lapse_subtotals *subtotals, uint32_t label)
{
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity <= label)
        capacity *= 2;
    struct lapse_subtotal **index = lapse_os_map(capacity * sizeof(void *));
    if (!index)
        return false;
    for (struct lapse_subtotal *subtotal = subtotals->first; subtotal; subtotal = subtotal->next)
        index[subtotal->label] = subtotal;
    lapse_os_unmap(subtotals->by_label, subtotals->capacity * sizeof(void *));
    subtotals->by_label = index;
    subtotals->capacity = capacity;
    return true;
}

struct lapse_subtotal *lapse_subtotal_add(struct lapse_subtotals *subtotals, uint32_t label,
                                          struct lapse_counter *_Atomic *counter)
{
    struct lapse_counter *none = NULL;
    if (!*counter)
        atomic_compare_exchange_strong(counter, &none, keep_cache_line());
    bool has_room = *counter && (label < subtotals->capacity || grow_index(subtotals, label));
    struct lapse_subtotal *subtotal = has_room ? keep_cache_line() : NULL;
    if (subtotal) {
        *subtotal = (struct lapse_subtotal){ .counter = *counter, .label = label, .next = subtotals->first };
        subtotals->first = subtotals->by_label[label] = subtotal;
    }
    return subtotal;
}

void lapse_subtotals_reset(struct lapse_subtotals *subtotals)
{
    for (struct lapse_subtotal *subtotal = subtotals->first; subtotal; subtotal = subtotal->next) {
        subtotal->use = LAPSE_SUBTOTAL_UNUSED;
        subtotal->value = 0;
    }
    subtotals->has_untracked = false;
}
