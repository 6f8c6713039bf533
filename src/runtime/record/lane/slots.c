/* Gives lanes their pages of slots. A lane adds pages until a sweep finds as many slots free as taken, so finding one
 * takes constant time on average. */
#include "runtime/record/lane/slots.h"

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

bool lapse_slots_next_page(struct lapse_slot_sweep *sweep)
{
    struct lapse_slot_page **link = sweep->page ? &sweep->page->next : &sweep->first_page;
    struct lapse_slot_page *page = *link;
    if (!page && sweep->first_page && sweep->credit >= 0) {
        page = sweep->first_page;
        sweep->credit = 0;
    } else if (!page && !(page = *link = make_page())) {
        /* The caller drops its event. After as many drops as slots are taken, a new sweep is worth its time. */
        sweep->credit++;
        return false;
    }
    sweep->page = page;
    sweep->next = page->slots;
    sweep->end = page->slots + LAPSE_PAGE_SLOTS;
    return true;
}
