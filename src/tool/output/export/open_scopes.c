/* The ranks are extended only for an end below the top, so scopes that nest never pay for them. */
#include "tool/output/export/open_scopes.h"

#include "format/compiler.h"
#include "tool/read/keys.h"

struct open_slot {
    uint64_t serial : 63;
    uint64_t is_open : 1;
};

void open_scopes_push(struct open_scopes *scopes, uint64_t serial)
{
    if (!scopes->slots)
        scopes->slots = g_array_new(false, false, sizeof(struct open_slot));
    g_array_append_vals(scopes->slots, &(struct open_slot){ serial, true }, 1);
    scopes->count++;
}

static int compare_serial(const void *serial, const void *slot)
{
    return COMPARE(*(const uint64_t *)serial, (uint64_t)((const struct open_slot *)slot)->serial);
}

uint32_t open_scopes_remove(struct open_scopes *scopes, uint64_t serial)
{
    struct open_slot *slots = &g_array_index(scopes->slots, struct open_slot, 0);
    uint32_t length = scopes->slots->len;
    scopes->count--;
    if (slots[length - 1].serial == serial) {
        g_array_set_size(scopes->slots, length - 1);
        scopes->ranks.count = MIN(scopes->ranks.count, length - 1);
        return 0;
    }
    struct open_slot *slot = bsearch(&serial, slots, length, sizeof *slots, compare_serial);
    LAPSE_ASSERT(slot && slot->is_open);
    while (scopes->ranks.count < length)
        ranks_append(&scopes->ranks, slots[scopes->ranks.count].is_open);
    uint32_t position = scopes->count - ranks_total(&scopes->ranks, (uint32_t)(slot - slots));
    slot->is_open = false;
    ranks_subtract(&scopes->ranks, (uint32_t)(slot - slots), 1);
    if (scopes->count < length / 2) {
        for (uint32_t i = 0, kept = 0; i < length; i++)
            if (slots[i].is_open)
                slots[kept++] = slots[i];
        g_array_set_size(scopes->slots, scopes->count);
        scopes->ranks.count = 0;
    }
    return position;
}

void open_scopes_clear(struct open_scopes *scopes)
{
    g_clear_pointer(&scopes->slots, g_array_unref);
    g_free(scopes->ranks.sums);
}
