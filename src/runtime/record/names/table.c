/* Adds to the table of names, which is open-addressed and at most a quarter full. */
#include "runtime/record/names/table.h"

#include "runtime/os/memory.h"

enum { FIRST_SLOTS = 2048 };

struct lapse_name_table *_Atomic lapse_names;
static size_t name_count;

static void place(struct lapse_name_table *table, struct lapse_name *name)
{
    size_t i = name_first_slot(table, &name->key);
    while (atomic_load_explicit(&table->slots[i & table->mask], memory_order_relaxed))
        i++;
    atomic_store_explicit(&table->slots[i & table->mask], name, memory_order_release);
}

static bool make_room(void)
{
    struct lapse_name_table *old = lapse_names;
    if (old && name_count < old->mask / 4)
        return true;
    size_t slots = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
    struct lapse_name_table *table = lapse_os_map(sizeof *table + slots * sizeof *table->slots);
    if (!table)
        return false;
    table->mask = slots - 1;
    table->shift = (unsigned)__builtin_clzll(table->mask);
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i])
            place(table, old->slots[i]);
    atomic_store_explicit(&lapse_names, table, memory_order_release);
    return true;
}

void *lapse_name_make(const struct lapse_name_key *key, size_t bytes)
{
    struct lapse_name *name = make_room() ? lapse_os_keep(bytes + key->bytes + 1) : NULL;
    if (!name)
        return NULL;
    char *copy = (char *)name + bytes;
    if (key->bytes)
        memcpy(copy, key->text, key->bytes);
    name->key = name_key(key->number, copy, key->bytes);
    return name;
}

void lapse_name_publish(struct lapse_name *name)
{
    name_count++;
    place(lapse_names, name);
}
