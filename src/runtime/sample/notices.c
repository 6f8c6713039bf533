#include "runtime/sample/notices.h"

#include "runtime/os/process.h"
#include "runtime/os/sampling/stacks.h"
#include "runtime/os/sampling/timer.h"
#include "runtime/os/thread.h"

#include <stdlib.h>
#include <string.h>

struct lapse_sample_queue *lapse_sample_queue;
static uint32_t pid_namespace;
static int64_t clock_offset_ns;

bool lapse_notices_open(void)
{
    const char *setting = lapse_os_setting(LAPSE_SAMPLE_QUEUE_VARIABLE);
    const char *token = setting ? strchr(setting, ':') : NULL;
    if (token)
        lapse_sample_queue = lapse_os_shared_memory((int)strtol(setting, NULL, 10), strtoull(token + 1, NULL, 10));
    return lapse_sample_queue;
}

void lapse_notices_find_namespaces(void)
{
    uint64_t own = lapse_os_process_id_namespace();
    pid_namespace = own == lapse_sample_queue->pid_namespace ? 0 : lapse_pid_namespace_tag(own);
    lapse_os_monotonic_offset(&clock_offset_ns);
}

struct lapse_sampled_thread lapse_notices_this_thread(void)
{
    return (struct lapse_sampled_thread){ pid_namespace, lapse_os_process_id(), lapse_os_thread_id() };
}

static uint64_t now_ns(void)
{
    return lapse_os_handler_time_ns() - (uint64_t)clock_offset_ns;
}

/* Taking the first free slot keeps to as few pages as it can. Samples leave the last quarter to other notices, since
 * without those many later samples would have no names. */
struct lapse_sample_slot *lapse_notice_begin(enum lapse_notice notice, const struct lapse_sampled_thread *thread)
{
    struct lapse_sample_queue *queue = lapse_sample_queue;
    uint32_t count = queue->slot_count - (notice <= LAPSE_NOTICE_KERNEL_SAMPLE ? queue->slot_count / 4 : 0);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t state = atomic_load_explicit(&queue->states[i], memory_order_relaxed);
        /* Acquire, paired with the release by which `lapse record` frees a slot: it has finished reading. */
        if (state != LAPSE_SLOT_FREE ||
            !atomic_compare_exchange_strong_explicit(&queue->states[i], &state, LAPSE_SLOT_FILLING,
                                                     memory_order_acquire, memory_order_relaxed))
            continue;
        struct lapse_sample_slot *slot = &queue->slots[i];
        slot->time_ns = now_ns();
        slot->notice = notice;
        slot->length = 0;
        slot->thread = *thread;
        return slot;
    }
    return NULL;
}

void lapse_notice_send(struct lapse_sample_slot *slot)
{
    /* Release, paired with the acquire by which `lapse record` finds the slot: it sees all of it. */
    atomic_store_explicit(&lapse_sample_queue->states[slot - lapse_sample_queue->slots], LAPSE_SLOT_FULL,
                          memory_order_release);
}

uint64_t lapse_notify(enum lapse_notice notice, const struct lapse_sampled_thread *thread)
{
    struct lapse_sample_slot *slot = lapse_notice_begin(notice, thread);
    uint64_t time_ns = slot ? slot->time_ns : now_ns();
    if (slot)
        lapse_notice_send(slot);
    return time_ns;
}

struct mapping_list {
    const struct lapse_sampled_thread *thread;
    uint64_t time_ns;
    struct lapse_sample_slot *slot;
};

static void send_list(struct mapping_list *list)
{
    if (!list->slot)
        return;
    list->slot->time_ns = list->time_ns;
    lapse_notice_send(list->slot);
    list->slot = NULL;
}

static void add_line(void *context, const char *line, size_t length)
{
    struct mapping_list *list = context;
    if (list->slot && list->slot->length + length > LAPSE_SAMPLE_SLOT_BYTES)
        send_list(list);
    if (!list->slot && !(list->slot = lapse_notice_begin(LAPSE_NOTICE_MAPPINGS, list->thread)))
        return;
    memcpy(list->slot->bytes + list->slot->length, line, length);
    list->slot->length += (uint32_t)length;
}

void lapse_notify_mappings(const struct lapse_sampled_thread *thread, uint64_t since_ns)
{
    struct mapping_list list = { thread, since_ns + 1, NULL };
    lapse_os_list_code_mappings(add_line, &list);
    send_list(&list);
}
