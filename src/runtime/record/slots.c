/* Gives lanes their pages of slots. A lane adds pages until a sweep finds as many slots free as taken, so finding one
 * takes constant time on average. */
#include "runtime/record/slots.h"

#include "runtime/os/memory.h"

enum { MOST_PAGES = (1 << LAPSE_SLOT_BITS) / LAPSE_PAGE_SLOTS };

struct lapse_slot_page *_Atomic lapse_slot_pages[MOST_PAGES];

static struct lapse_slot_page *make_page(void)
{
    static atomic_uint count;
    uint32_t number = count < MOST_PAGES ? count++ : MOST_PAGES;
    struct lapse_slot_page *page = number < MOST_PAGES ? lapse_os_keep(sizeof *page) : NULL;
    if (!page)
        return NULL;
    for (uint32_t i = 0; i < LAPSE_PAGE_SLOTS; i++)
        page->slots[i].last_id = number * LAPSE_PAGE_SLOTS + i;
    atomic_store_explicit(&lapse_slot_pages[number], page, memory_order_release);
    return page;
}

bool lapse_slots_turn_page(struct lapse_lane *lane)
{
    struct lapse_slot_page **link = lane->slot_page ? &lane->slot_page->next : &lane->slot_pages;
    struct lapse_slot_page *page = *link;
    if (!page && lane->slot_pages && lane->slot_credit >= 0) {
        page = lane->slot_pages;
        lane->slot_credit = 0;
    } else if (!page && !(page = *link = make_page())) {
        /* Each event that is dropped pays for a step of the next sweep. */
        lane->slot_credit++;
        return false;
    }
    lane->slot_page = page;
    lane->next_slot = page->slots;
    lane->slots_end = page->slots + LAPSE_PAGE_SLOTS;
    return true;
}
