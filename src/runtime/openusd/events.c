#include "runtime/openusd/events.h"

#include "runtime/openusd/arguments.h"
#include "runtime/openusd/keys.h"
#include "runtime/os/clock.h"
#include "runtime/os/loader.h"
#include "runtime/os/thread_exit.h"
#include "runtime/record/stream/timeline.h"
#include "runtime/support/text.h"

static lapse_label unnamed;

/* A scope that began before this is the parent process's, or has made-up times. */
static uint64_t birth_ticks;

static LAPSE_THREAD_LOCAL uint32_t open_begins, open_calls;

static void note_birth(void)
{
    birth_ticks = lapse_timeline_start_early();
}

bool lapse_usd_events_start(void)
{
#ifdef __x86_64__
    /* OpenUSD reads the counter even where Lapse would not. The reader converts each stream's clock on its own. */
    lapse_os_clock = LAPSE_CLOCK_TSC;
#else
    lapse_os_clock = LAPSE_CLOCK_CNTVCT;
#endif
    lapse_record_resolve();
    if (!(__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD))
        return false;
    unnamed = lapse_record_label(0, "", 0, NULL, 0, 0);
    lapse_os_thread_exit_prepare();
    lapse_os_after_fork(note_birth);
    note_birth();
    return true;
}

void lapse_usd_record_scope(const struct usd_key *key, uint32_t category, uint64_t start_ticks, uint64_t end_ticks)
{
    struct lapse_event event = { .label = lapse_usd_label(key), .category = category };
    if (LAPSE_UNLIKELY(lapse_usd_has_arguments()))
        event.fields = lapse_usd_take_arguments(start_ticks, 0, &event.field_count);
    if (LAPSE_LIKELY(start_ticks >= birth_ticks))
        lapse_record_ended_scope(&event, start_ticks, end_ticks);
}

static void end_scope(const struct lapse_event *event)
{
    if (open_begins && lapse_usd_has_arguments()) {
        size_t count;
        const struct lapse_field *fields = lapse_usd_take_arguments(0, open_begins, &count);
        if (count)
            lapse_record_scope_amend(0, fields, count);
    }
    open_begins -= open_begins > 0;
    lapse_record_keyed_end(event);
}

void lapse_usd_record_named(enum usd_event_type type, const char *name, uint32_t category, double amount)
{
    struct lapse_event event = {
        .label = unnamed, .category = category, .name = name, .name_bytes = lapse_text_bytes(name)
    };
    if (type == USD_BEGIN) {
        open_begins++;
        lapse_record_keyed_begin(&event);
    } else if (type == USD_END) {
        end_scope(&event);
    } else if (type == USD_MARKER) {
        lapse_record_mark(&event);
    } else {
        lapse_record_counter_event(&event, amount, type == USD_DELTA);
    }
}

static struct lapse_value value_of(const struct usd_event *event)
{
    switch (event->data_type) {
    case USD_STRING:
        return (struct lapse_value){ .type = LAPSE_TYPE_STRING, .as.string = event->text };
    case USD_BOOL:
        return (struct lapse_value){ .type = LAPSE_TYPE_BOOL, .as.u64 = event->flag };
    case USD_FLOAT:
        return (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = event->amount };
    default:
        return (struct lapse_value){ .type = event->data_type == USD_INT ? LAPSE_TYPE_I64 : LAPSE_TYPE_U64,
                                     .as.u64 = event->bits };
    }
}

void lapse_usd_record_static(const struct usd_event *event)
{
    if (event->type == USD_TIMESPAN) {
        lapse_usd_record_scope(event->key, event->category, event->start_ticks, event->ticks);
        return;
    }
    lapse_label label = lapse_usd_label(event->key);
    if (event->type == USD_DELTA && !event->category)
        lapse_record_counter_add(label, event->amount);
    else if (event->type == USD_VALUE && !event->category)
        lapse_record_counter_set(label, event->amount);
    else if (event->type == USD_DATA || event->type == USD_LARGE_DATA)
        lapse_usd_add_argument((struct lapse_field){ lapse_record_label_name(label), value_of(event) }, event->ticks,
                               open_begins);
    else /* by name, since a scope's begin and end may have different keys */
        lapse_usd_record_named(event->type, lapse_record_label_name(label), event->category, event->amount);
}

void lapse_usd_record_call(const char *name)
{
    open_calls++;
    lapse_record_push_named(0, unnamed, name, lapse_text_bytes(name));
}

bool lapse_usd_record_return(void)
{
    if (!open_calls)
        return false;
    open_calls--;
    lapse_record_pop(0);
    return true;
}
