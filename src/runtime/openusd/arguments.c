#include "runtime/openusd/arguments.h"

#include "runtime/os/memory.h"
#include "runtime/os/thread_exit.h"
#include "runtime/record/events.h"

#include <string.h>

enum { MAX_WAITING = 4096, MAX_TEXT_BYTES = 1 << 20 };

struct waiting_arguments {
    struct lapse_field fields[MAX_WAITING];
    struct {
        uint64_t ticks;
        uint32_t depth;
        uint32_t text_end; /* of its string, or else of the last one below it */
    } places[MAX_WAITING];
    char text[MAX_TEXT_BYTES];
};

LAPSE_THREAD_LOCAL size_t lapse_usd_argument_count;
static LAPSE_THREAD_LOCAL struct waiting_arguments *waiting; /* mapped for the thread's first */
static LAPSE_THREAD_LOCAL struct lapse_os_exit_hook exit_hook;

static void unmap_waiting(void)
{
    lapse_os_unmap(waiting, sizeof *waiting);
    waiting = NULL;
    lapse_usd_argument_count = 0;
}

void lapse_usd_add_argument(struct lapse_field field, uint64_t ticks, uint32_t depth)
{
    if (!waiting && !(waiting = lapse_os_map(sizeof *waiting))) {
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
        return;
    }
    lapse_os_at_thread_exit(&exit_hook, unmap_waiting);

    bool is_string = field.value.type == LAPSE_TYPE_STRING;
    /* A byte more than the recorder keeps, so that it cuts the string between characters, and counts that. */
    size_t bytes = is_string ? strnlen(field.value.as.string, LAPSE_MAX_TEXT_BYTES + 1) : 0;
    size_t index = lapse_usd_argument_count, text_used = index ? waiting->places[index - 1].text_end : 0;
    if (index == MAX_WAITING || text_used + bytes >= MAX_TEXT_BYTES) {
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
        index = text_used = 0;
    }
    if (is_string) {
        field.value.as.string = memcpy(waiting->text + text_used, field.value.as.string, bytes);
        text_used += bytes;
        waiting->text[text_used++] = '\0';
    }
    waiting->fields[index] = field;
    waiting->places[index].ticks = ticks;
    waiting->places[index].depth = depth;
    waiting->places[index].text_end = (uint32_t)text_used;
    lapse_usd_argument_count = index + 1;
}

const struct lapse_field *lapse_usd_take_arguments(uint64_t ticks, uint32_t depth, size_t *count)
{
    LAPSE_ASSERT(waiting);
    size_t first = lapse_usd_argument_count;
    while (first && waiting->places[first - 1].ticks >= ticks && waiting->places[first - 1].depth >= depth)
        first--;
    *count = lapse_usd_argument_count - first;
    lapse_usd_argument_count = first;
    return waiting->fields + first;
}
