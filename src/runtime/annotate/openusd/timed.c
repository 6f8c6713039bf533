/* The calls of <lapse/collector.h> whose times are the caller's. A scope waits on a stack of its thread until it ends,
 * and is then recorded whole. */
#include "runtime/annotate/macros/named.h"
#include "runtime/os/clock.h"
#include "runtime/os/thread.h"
#include "runtime/os/thread_exit.h"
#include "runtime/support/stack.h"
#include "runtime/support/trie.h"

#include <errno.h>
#include <lapse/collector.h>

struct waiting_scope {
    uint64_t key; /* the name's length and hash */
    uint64_t start_ns;
    uint32_t category;
    bool is_recorded; /* false if it began in a pause */
};

static LAPSE_THREAD_LOCAL struct lapse_stack waiting;
static struct lapse_site timed_site = { .version = LAPSE_SITE_VERSION, .file = LAPSE_FILE_OF_TIMED_EVENTS };
static struct lapse_site timespan_site = { .version = LAPSE_SITE_VERSION, .file = LAPSE_FILE_OF_TIMESPANS };

static uint64_t digest_of(const char *key)
{
    struct lapse_text name = lapse_text_of(key);
    return (uint64_t)name.bytes << 32 | lapse_text_hash(name.data, name.bytes);
}

static void record(struct lapse_site *site, uint32_t category, const char *key, enum lapse_deferred_form form,
                   uint64_t start_ns, uint64_t end_ns)
{
    if (!lapse_gate_has(LAPSE_GATE_RECORD))
        return;
    struct lapse_event event = named_event(site, category, lapse_text_of(key));
    lapse_record_deferred(&event, form, (struct lapse_venue){ 0 }, start_ns, end_ns);
}

static void free_waiting(void)
{
    lapse_stack_free(&waiting);
}

void lapse_scope_begin_at(uint32_t category, const char *key, uint64_t time_ns)
{
    static LAPSE_THREAD_LOCAL struct lapse_os_exit_hook exit_hook;
    if (!is_matching_keys())
        return;
    int saved_errno = errno;
    lapse_os_at_thread_exit(&exit_hook, free_waiting);
    struct waiting_scope scope = { digest_of(key), time_ns, category, lapse_gate_has(LAPSE_GATE_RECORD) };
    /* With no room, its end is counted as unmatched. */
    if (lapse_stack_make_room(&waiting, sizeof scope))
        ((struct waiting_scope *)waiting.items)[waiting.count++] = scope;
    errno = saved_errno;
}

static bool end_waiting(const char *key, uint64_t time_ns)
{
    uint64_t digest = digest_of(key);
    for (size_t i = waiting.count; i-- > 0;) {
        struct waiting_scope scope = ((struct waiting_scope *)waiting.items)[i];
        if (scope.key != digest)
            continue;
        lapse_stack_remove(&waiting, i, sizeof scope);
        if (scope.is_recorded)
            record(&timed_site, scope.category, key, LAPSE_DEFERRED_CHILDREN_FIRST, scope.start_ns, time_ns);
        return true;
    }
    return false;
}

bool lapse_timed_scope_end(const char *key, const uint64_t *time_ns)
{
    return waiting.count && end_waiting(key, time_ns ? *time_ns : lapse_os_monotonic_ns());
}

void lapse_scope_record_at(uint32_t category, const char *key, uint64_t start_ns, uint64_t end_ns)
{
    record(&timespan_site, category, key, LAPSE_DEFERRED_CHILDREN_FIRST, start_ns, end_ns);
}

void lapse_marker_record_at(uint32_t category, const char *key, uint64_t time_ns)
{
    record(&timed_site, category, key, LAPSE_DEFERRED_MARK, time_ns, time_ns);
}
