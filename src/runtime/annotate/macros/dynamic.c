/* The entry points of <lapse/trace.h> that take a run-time name or fields: the dynamic macros and the calls by key. */
#include "runtime/annotate/macros/named.h"
#include "runtime/support/scratch.h"

#include <lapse/collector.h>

/* The site of everything that is recorded by key, which therefore matches by name alone. */
static struct lapse_site keyed_site = { .version = LAPSE_SITE_VERSION };

LAPSE_INLINE uint64_t begin_with(struct lapse_site *site, struct lapse_text name, const struct lapse_field *fields,
                                 size_t count, struct lapse_scope_home home)
{
    if (!lapse_is_listening())
        return 0;
    struct lapse_event event = named_event(site, 0, name);
    event.fields = fields;
    event.field_count = fields ? count : 0;
    return site_begin_event(&event, home);
}

/* Out of line, so that the usual path needs no stack frame. */
LAPSE_NOINLINE static uint64_t begin_named_slowly(struct lapse_site *site, struct lapse_text name,
                                                  struct lapse_scope_home home)
{
    return begin_with(site, name, NULL, 0, home);
}

LAPSE_INLINE uint64_t begin_named(struct lapse_site *site, struct lapse_text name, struct lapse_scope_home home)
{
    lapse_label label = site_fast_label(site);
    if (is_fast_path(label))
        return lapse_record_scope_begin_named(label, name.data, name.bytes, home);
    return begin_named_slowly(site, name, home);
}

LAPSE_NOINLINE uint64_t lapse_site_enter_named(struct lapse_site *site, struct lapse_text name, uintptr_t anchor)
{
    return begin_named(site, name, LAPSE_SCOPE_HOME(anchor));
}

LAPSE_NOINLINE uint64_t lapse_site_enter_suffixed(struct lapse_site *site, struct lapse_text suffix, uintptr_t anchor)
{
    const char *stem = lapse_site_name(site);
    LAPSE_SCRATCH(scratch);
    struct lapse_builder name = lapse_scratch_builder(&scratch, lapse_text_bytes(stem) + suffix.bytes + sizeof " []");
    lapse_builder_puts(&name, stem);
    lapse_builder_puts(&name, " [");
    lapse_builder_append(&name, suffix.data, suffix.bytes);
    lapse_builder_puts(&name, "]");
    return begin_named(site, (struct lapse_text){ name.text, name.bytes }, LAPSE_SCOPE_HOME(anchor));
}

LAPSE_NOINLINE uint64_t lapse_site_enter_with(struct lapse_site *site, const struct lapse_field *fields, size_t count,
                                              uintptr_t anchor)
{
    return begin_with(site, (struct lapse_text){ 0 }, fields, count, LAPSE_SCOPE_HOME(anchor));
}

uint64_t lapse_site_begin_named(struct lapse_site *site, struct lapse_text name)
{
    return lapse_site_enter_named(site, name, 0);
}

uint64_t lapse_site_begin_suffixed(struct lapse_site *site, struct lapse_text suffix)
{
    return lapse_site_enter_suffixed(site, suffix, 0);
}

uint64_t lapse_site_begin_with(struct lapse_site *site, const struct lapse_field *fields, size_t count)
{
    return lapse_site_enter_with(site, fields, count, 0);
}

static void mark_named(struct lapse_site *site, uint32_t category, struct lapse_text name)
{
    if (!lapse_is_listening())
        return;
    struct lapse_event event = named_event(site, category, name);
    lapse_record_mark(&event);
    if (is_forwarding())
        lapse_forward_global_mark(&event);
}

void lapse_site_mark_named(struct lapse_site *site, struct lapse_text name)
{
    mark_named(site, 0, name);
}

static void count_named(struct lapse_site *site, uint32_t category, struct lapse_text name, double amount,
                        bool is_delta)
{
    if (!lapse_is_listening())
        return;
    struct lapse_event event = named_event(site, category, name);
    lapse_record_counter_event(&event, amount, is_delta);
    if (is_forwarding())
        lapse_forward_counter(&event, amount, is_delta);
}

void lapse_site_add_named(struct lapse_site *site, struct lapse_text name, double delta)
{
    count_named(site, 0, name, delta, true);
}

void lapse_site_set_named(struct lapse_site *site, struct lapse_text name, double value)
{
    count_named(site, 0, name, value, false);
}

const char *lapse_site_name(struct lapse_site *site)
{
    return lapse_record_label_name(site_label(site));
}

void lapse_scope_begin(const char *key)
{
    lapse_scope_begin_in(0, key, NULL, 0);
}

void lapse_scope_begin_with(const char *key, const struct lapse_field *fields, size_t count)
{
    lapse_scope_begin_in(0, key, fields, count);
}

void lapse_scope_begin_in(uint32_t category, const char *key, const struct lapse_field *fields, size_t count)
{
    if (!is_matching_keys())
        return;
    struct lapse_event event = named_event(&keyed_site, category, lapse_text_of(key));
    event.fields = fields;
    event.field_count = fields ? count : 0;
    if (is_forwarding())
        lapse_forward_keyed_begin(&event);
    lapse_record_keyed_begin(&event);
}

static void end_keyed(const char *key, const uint64_t *time_ns)
{
    if (!is_matching_keys() || (__STDC_HOSTED__ && lapse_timed_scope_end(key, time_ns)))
        return;
    struct lapse_event event = named_event(&keyed_site, 0, lapse_text_of(key));
    lapse_record_keyed_end(&event);
    if (is_forwarding())
        lapse_forward_keyed_end(&event);
}

void lapse_scope_end(const char *key)
{
    end_keyed(key, NULL);
}

void lapse_scope_end_at(const char *key, uint64_t time_ns)
{
    end_keyed(key, &time_ns);
}

void lapse_scope_add_fields(const struct lapse_field *fields, size_t count)
{
    if (fields && count && lapse_gate_has(LAPSE_GATE_RECORD))
        lapse_record_scope_amend(0, fields, count);
}

void lapse_marker_record(const char *key)
{
    lapse_marker_record_in(0, key);
}

void lapse_marker_record_in(uint32_t category, const char *key)
{
    if (lapse_is_listening())
        mark_named(&keyed_site, category, lapse_text_of(key));
}

void lapse_counter_add(const char *key, double delta)
{
    lapse_counter_record_in(0, key, delta, true);
}

void lapse_counter_set(const char *key, double value)
{
    lapse_counter_record_in(0, key, value, false);
}

void lapse_counter_record_in(uint32_t category, const char *key, double amount, bool is_delta)
{
    if (lapse_is_listening())
        count_named(&keyed_site, category, lapse_text_of(key), amount, is_delta);
}

static void record_interval(uint32_t category, const char *key, const char *track, uint64_t start_ns, uint64_t end_ns)
{
    if (!lapse_gate_has(LAPSE_GATE_RECORD))
        return;
    struct lapse_event event = named_event(&keyed_site, category, lapse_text_of(key));
    struct lapse_text track_name = lapse_text_of(track);
    lapse_label track_label = track_name.bytes ? lapse_record_label_hold(0, track, track_name.bytes) : 0;
    lapse_record_interval(&event, track_label, start_ns, end_ns);
    lapse_record_label_release(track_label);
}

void lapse_interval_record(const char *key, const char *track, uint64_t start_ns, uint64_t end_ns)
{
    record_interval(0, key, track, start_ns, end_ns);
}

void lapse_interval_record_in(uint32_t category, const char *key, uint64_t start_ns, uint64_t end_ns)
{
    record_interval(category, key, NULL, start_ns, end_ns);
}

void lapse_category_name_number(uint32_t category, const char *name)
{
    if (category && name)
        lapse_record_category(0, category, name, lapse_text_bytes(name));
}
