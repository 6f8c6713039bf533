/* The entry points of <lapse/trace.h> that take a run-time name or fields: the dynamic macros and the calls by key. */
#include "runtime/annotate/forward.h"
#include "runtime/annotate/site.h"
#include "runtime/annotate/site_name.h"

#include <lapse/collector.h>

/* The site of everything that is recorded by key, which therefore matches by name alone. */
static struct lapse_site keyed_site = { .version = LAPSE_SITE_VERSION };

static struct lapse_event named_note(struct lapse_site *site, struct lapse_text name)
{
    return (struct lapse_event){ .label = site_label(site), .name = name.data, .name_bytes = name.bytes };
}

static uint64_t begin_note(const struct lapse_event *note)
{
    if (!is_forwarding())
        return lapse_record_scope_begin_event(note);
    lapse_forward_scope_begin(note);
    return lapse_record_scope_begin_event(note) | LAPSE_TOKEN_FORWARDED;
}

/* Out of line, so that the usual path needs no stack frame. */
__attribute__((noinline)) static uint64_t begin_named_by_detour(struct lapse_site *site, struct lapse_text name)
{
    if (!lapse_is_listening())
        return 0;
    struct lapse_event note = named_note(site, name);
    return begin_note(&note);
}

uint64_t lapse_site_begin_named(struct lapse_site *site, struct lapse_text name)
{
    lapse_label label = quick_label(site);
    if (goes_straight_to_recorder(label))
        return lapse_record_scope_begin_named(label, name.data, name.bytes);
    return begin_named_by_detour(site, name);
}

uint64_t lapse_site_begin_suffixed(struct lapse_site *site, struct lapse_text suffix)
{
    struct lapse_text stem = lapse_text_of(lapse_site_name(site));
    struct lapse_draft draft;
    lapse_draft_open(&draft, stem.bytes + suffix.bytes + sizeof " []");
    draft_append(&draft, stem);
    draft_append(&draft, lapse_text_of(" ["));
    draft_append(&draft, suffix);
    draft_append(&draft, lapse_text_of("]"));
    uint64_t token = lapse_site_begin_named(site, (struct lapse_text){ draft.text, draft.bytes });
    lapse_draft_close(&draft);
    return token;
}

uint64_t lapse_site_begin_with(struct lapse_site *site, const struct lapse_field *fields, size_t count)
{
    if (!lapse_is_listening())
        return 0;
    return begin_note(
        &(struct lapse_event){ .label = site_label(site), .fields = fields, .field_count = fields ? count : 0 });
}

void lapse_site_mark_named(struct lapse_site *site, struct lapse_text name)
{
    if (!lapse_is_listening())
        return;
    struct lapse_event note = named_note(site, name);
    lapse_record_mark(&note);
    if (is_forwarding())
        lapse_forward_mark(&note);
}

static void count_named(struct lapse_site *site, struct lapse_text name, double amount, bool is_delta)
{
    if (!lapse_is_listening())
        return;
    struct lapse_event note = named_note(site, name);
    lapse_record_counter_event(&note, amount, is_delta);
    if (is_forwarding())
        lapse_forward_counter(&note, amount, is_delta);
}

void lapse_site_add_named(struct lapse_site *site, struct lapse_text name, double delta)
{
    count_named(site, name, delta, true);
}

void lapse_site_set_named(struct lapse_site *site, struct lapse_text name, double value)
{
    count_named(site, name, value, false);
}

const char *lapse_site_name(struct lapse_site *site)
{
    return lapse_record_label_name(site_label(site));
}

/* A disabled recording still needs begins and ends, to give what began before the pause its true end. */
static bool is_matching_keys(void)
{
    return lapse_gate_has(LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED);
}

void lapse_scope_begin(const char *key)
{
    lapse_scope_begin_with(key, NULL, 0);
}

void lapse_scope_begin_with(const char *key, const struct lapse_field *fields, size_t count)
{
    if (!is_matching_keys())
        return;
    struct lapse_event note = named_note(&keyed_site, lapse_text_of(key));
    note.fields = fields;
    note.field_count = fields ? count : 0;
    if (is_forwarding())
        lapse_forward_keyed_begin(&note);
    lapse_record_keyed_begin(&note);
}

void lapse_scope_end(const char *key)
{
    if (!is_matching_keys())
        return;
    struct lapse_event note = named_note(&keyed_site, lapse_text_of(key));
    lapse_record_keyed_end(&note);
    if (is_forwarding())
        lapse_forward_keyed_end(&note);
}

void lapse_scope_add_fields(const struct lapse_field *fields, size_t count)
{
    if (fields && count && lapse_gate_has(LAPSE_GATE_RECORD))
        lapse_record_scope_amend(0, fields, count);
}

void lapse_marker_record(const char *key)
{
    if (lapse_is_listening())
        lapse_site_mark_named(&keyed_site, lapse_text_of(key));
}

void lapse_counter_add(const char *key, double delta)
{
    if (lapse_is_listening())
        count_named(&keyed_site, lapse_text_of(key), delta, true);
}

void lapse_counter_set(const char *key, double value)
{
    if (lapse_is_listening())
        count_named(&keyed_site, lapse_text_of(key), value, false);
}

void lapse_interval_record(const char *key, const char *track, uint64_t start_ns, uint64_t end_ns)
{
    if (!lapse_gate_has(LAPSE_GATE_RECORD))
        return;
    struct lapse_event note = named_note(&keyed_site, lapse_text_of(key));
    struct lapse_text track_name = lapse_text_of(track);
    lapse_label track_label = track_name.bytes ? lapse_record_label(0, track, track_name.bytes, NULL, 0, 0) : 0;
    lapse_record_interval(&note, track_label, start_ns, end_ns);
}
