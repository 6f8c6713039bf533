/* The one event model, as the vocabularies in src/runtime/annotate/ and the injection library see it.
 *
 * No call here fails, changes errno, allocates through libc or is a cancellation point, and all may be made from a
 * signal handler. Each checks for itself whether a recording is on. Strings are copied during the call. */
#ifndef LAPSE_RECORD_EVENTS_H
#define LAPSE_RECORD_EVENTS_H

#include "format/records.h"

#include <lapse/base.h>

/* Starts recording if the environment asks for it, and sets LAPSE_GATE_RECORD. Only the first call does anything.
 * The recorder owns that bit and LAPSE_GATE_PAUSED; lapse_gate_resolve() owns the others, and calls this. */
void lapse_record_resolve(void);

/* Domains and labels are made once for each content, whether or not a recording is on, and last as long as the
 * process: through a restart, a clear and a fork. Finding one that exists takes no lock. */

/* Returns a small id, counted from 1, or 0 (the global domain) for an empty name. */
uint32_t lapse_record_domain(const char *name, size_t name_bytes);

/* False if the environment leaves the domain out, and the capture range can't be in it. */
bool lapse_record_needs_domain(uint32_t domain);

/* A name in a domain, at a call site. The bits are the recorder's own. An event with label 0 counts as dropped. */
typedef uint32_t lapse_label;

/* For names that the program holds a limited number of: call sites and registered strings. `file` may be NULL.
 * Returns 0 if memory has run out, or in a signal handler that interrupted the recorder; don't cache that. */
lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level);

/* The same with no call site, for names that a program may make without end, such as those of locks. The label lasts
 * until it is released. Releasing any other label does nothing. */
lapse_label lapse_record_label_hold(uint32_t domain, const char *name, size_t name_bytes);
void lapse_record_label_release(lapse_label label);

/* The label's name, terminated, or "" for label 0. It lasts as long as the label. */
const char *lapse_record_label_name(lapse_label label);

void lapse_record_category(uint32_t domain, uint32_t number, const char *name, size_t name_bytes);

/* Zero-initialise one of these, and set what the event has. */
struct lapse_event {
    lapse_label label;
    uint32_t category;
    const char *name; /* a run-time name that replaces the label's, keeping its domain and site; or NULL */
    size_t name_bytes;
    uint32_t color;     /* ARGB */
    uint32_t has_color; /* not a bool: clearing the padding after one takes stores that later loads must wait for */
    struct lapse_value payload; /* the field called "payload", unless its type is LAPSE_TYPE_NONE */
    const struct lapse_field *fields;
    size_t field_count;
};

/* The usual case of NVTX's attributes, which needs no `struct lapse_event` and so travels in registers. Each is 0 for
 * none. The payload that goes with it is a number or nothing. */
struct lapse_style {
    uint32_t category;
    uint32_t color;
};

/* Where a scope that a block ends lives. With it the recorder can tell a skipped scope from a suspended one. */
struct lapse_scope_home {
    uintptr_t anchor;        /* the address of the variable that holds its token; or 0 if that is not known */
    uintptr_t stack_pointer; /* of the function that begins it */
};

/* For the function that the program itself calls, which must never be inlined into it. On Arm, a pointer's top byte may
 * hold a tag. */
#ifdef __aarch64__
#define LAPSE_SCOPE_HOME(anchor) ((struct lapse_scope_home){ (anchor) << 8 >> 8, (uintptr_t)__builtin_dwarf_cfa() })
#else
#define LAPSE_SCOPE_HOME(anchor) ((struct lapse_scope_home){ anchor, (uintptr_t)__builtin_dwarf_cfa() })
#endif

/* Scopes that are ended by token. A token is 0 if nothing was recorded, and ending that does nothing. Its bit 62 is
 * never set, and is the caller's to use: with it, a token matches no scope. Token scopes that a jump has skipped are
 * abandoned. */
uint64_t lapse_record_scope_begin(lapse_label label);
uint64_t lapse_record_scope_begin_named(lapse_label site, const char *name, size_t name_bytes,
                                        struct lapse_scope_home home);
uint64_t lapse_record_scope_begin_event(const struct lapse_event *event, struct lapse_scope_home home);
void lapse_record_scope_end(uint64_t token);

/* Adds fields to that scope, or with token 0 to the thread's innermost one. */
void lapse_record_scope_amend(uint64_t token, const struct lapse_field *fields, size_t count);

/* Scopes that are ended by name: the end closes the innermost that was begun with the same label and name. */
void lapse_record_keyed_begin(const struct lapse_event *event);
void lapse_record_keyed_end(const struct lapse_event *event);

/* Scopes that are ended by domain, which must be the label's. Both return the zero-based level in that domain; a pop
 * with no push returns -1, and is counted. While the gate says LAPSE_GATE_PAUSED, push with a NULL event and pop as
 * usual. */
int lapse_record_push(uint32_t domain, lapse_label label);
int lapse_record_push_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes);
int lapse_record_push_styled(uint32_t domain, lapse_label label, struct lapse_style style, struct lapse_value payload);
int lapse_record_push_event(uint32_t domain, const struct lapse_event *event);
int lapse_record_pop(uint32_t domain);

/* Gives the scope that a pop would end more fields, or another category or colour. */
void lapse_record_push_amend(uint32_t domain, const struct lapse_event *changes);

void lapse_record_mark(const struct lapse_event *event);

void lapse_record_counter_set(lapse_label label, double value);
void lapse_record_counter_add(lapse_label label, double delta);
void lapse_record_counter_event(const struct lapse_event *event, double amount, bool is_delta);

/* An id is never 0, and its top bit is never set. Any thread may end it; an unknown or ended id is counted. */
uint64_t lapse_record_range_start(const struct lapse_event *event);
uint64_t lapse_record_range_start_styled(lapse_label label, struct lapse_style style, struct lapse_value payload);
void lapse_record_range_end(uint64_t id);
void lapse_record_range_end_with(uint64_t id, const struct lapse_event *changes);

/* The times are from lapse_now(). `track` names a track, or is 0 for the calling thread's. */
void lapse_record_interval(const struct lapse_event *event, lapse_label track, uint64_t start_ns, uint64_t end_ns);

/* Deferred events are told afterwards, with their own times, and in any order. A reader puts them in their place, so
 * that these scopes nest with each other and with the thread's other events. The moment of the call decides whether a
 * pause or the capture range leaves one out. */

/* A scope of the calling thread, in the ticks of lapse_os_ticks(). It reads no clock if the scope has just ended. Of
 * two with the same times, the one that is told later is the outer. */
void lapse_record_ended_scope(const struct lapse_event *event, uint64_t start_ticks, uint64_t end_ticks);

/* Where a deferred event happened. All zero is the calling thread. */
struct lapse_venue {
    lapse_label track;  /* something that is no thread, such as a device, and is shown as a thread of this name */
    uint32_t kernel_id; /* without a track: a thread of this process */
};

/* The times are from lapse_now(). A mark has no end, and a half has its range's id, if any, in the end's place. */
void lapse_record_deferred(const struct lapse_event *event, enum lapse_deferred_form form, struct lapse_venue venue,
                           uint64_t start_ns, uint64_t end_ns);
void lapse_record_deferred_sample(const struct lapse_event *event, uint64_t time_ns, double amount, bool is_delta);

/* Ids are as for ranges. A turn ends the thread's innermost turn of that span, in any order, and an exit that matches
 * none is counted. A span made while nothing was recorded still has turns, under `label`. */
uint64_t lapse_record_span_new(const struct lapse_event *event, uint64_t parent);
void lapse_record_span_amend(uint64_t id, const struct lapse_event *changes);
void lapse_record_span_enter(uint64_t id, lapse_label label);
bool lapse_record_span_exit(uint64_t id);
void lapse_record_span_close(uint64_t id);

/* These may take the time of the thread's last record, which must be the span's creation for the first, and for
 * the second an exit that returned true. */
void lapse_record_span_enter_at_once(uint64_t id, lapse_label label);
void lapse_record_span_close_at_once(uint64_t id);

/* A flow's id is 0 if its start was not recorded, and a step or an end of that does nothing. Any other is random, so
 * that it means the same in every process. */
uint64_t lapse_record_flow_start(const struct lapse_event *event);
void lapse_record_flow_step(uint64_t id);
void lapse_record_flow_end(uint64_t id);

/* `id` tells apart the locks that are alive. The reader checks the order of steps, for each lock and thread. */
void lapse_record_lock(lapse_label name, uint64_t id, enum lapse_lock_step step);

void lapse_record_resource(const struct lapse_event *name, uint32_t nvtx_type, uint64_t id, bool released);

/* Kernel id 0 is the calling thread. The name is kept for recordings that start later, too. */
void lapse_record_thread_name(uint64_t kernel_id, const char *name, size_t name_bytes);

void lapse_record_mistake(enum lapse_mistake mistake);

#endif
