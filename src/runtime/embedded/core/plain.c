/* All that the core-only tier has of <lapse/lapse.h>. It has no domains, so these go straight to the recorder. */
#include "format/utf8.h"
#include "runtime/embedded/recorder.h"

#include <lapse/lapse.h>

enum call { MARK, PUSH, NAME_THREAD };

LAPSE_NOINLINE static void call_narrow(enum call call, const char *text)
{
    static lapse_label unnamed;
    struct lapse_event event; /* the rest is for the heap-only tier, and unread here */
    event.name = text;
    event.name_bytes = text ? __builtin_strlen(text) : 0;
    if (call == NAME_THREAD) {
        lapse_record_thread_name(0, text, event.name_bytes);
        return;
    }
    /* Contexts that race here each make a label, and either will do. */
    event.label = __atomic_load_n(&unnamed, __ATOMIC_RELAXED);
    if (!event.label) {
        event.label = lapse_record_label(0, NULL, 0, NULL, 0, 0);
        __atomic_store_n(&unnamed, event.label, __ATOMIC_RELAXED);
    }
    if (call == MARK)
        lapse_record_mark(&event);
    else
        lapse_embedded_begin(lapse_domain_key(0), event.label, &event);
}

LAPSE_NOINLINE static void call_wide(enum call call, const wchar_t *wide)
{
    /* Long enough that the recorder does any cutting, and counts it. */
    char text[LAPSE_TEXT_BYTES + 2 * LAPSE_MAX_UTF8_BYTES];
    lapse_utf8_from_wide(text, sizeof text, wide);
    call_narrow(call, text);
}

void lapse_emit_mark(lapse_domain *domain, const char *message)
{
    (void)domain;
    call_narrow(MARK, message);
}

void lapse_emit_mark_wide(lapse_domain *domain, const wchar_t *message)
{
    (void)domain;
    call_wide(MARK, message);
}

void lapse_emit_push(lapse_domain *domain, const char *message)
{
    (void)domain;
    call_narrow(PUSH, message);
}

void lapse_emit_push_wide(lapse_domain *domain, const wchar_t *message)
{
    (void)domain;
    call_wide(PUSH, message);
}

void lapse_emit_pop(lapse_domain *domain)
{
    (void)domain;
    lapse_embedded_end(lapse_domain_key(0));
}

void lapse_thread_name(const char *name)
{
    call_narrow(NAME_THREAD, name);
}

void lapse_thread_name_wide(const wchar_t *name)
{
    call_wide(NAME_THREAD, name);
}
