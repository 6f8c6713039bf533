/* The recorder of the tiers that have no operating system: record/events.h, on a `struct lapse_port`.
 *
 * All contexts share one lane and one state, which changes only between lapse_embedded_enter() and _leave().
 * Pushes and pops return 0 for every level, which only an NVTX tool needs.
 * With core/ this folder is the core-only tier, whose code must fit 4 KiB: functions are LAPSE_INLINE where that makes
 * it smaller. With heap/ it is the heap-only tier. */
#ifndef LAPSE_EMBEDDED_RECORDER_H
#define LAPSE_EMBEDDED_RECORDER_H

#include "runtime/record/events.h"

#include <lapse/port.h>

/* cmake/embedded.cmake sets these. */
_Static_assert(LAPSE_MAX_CONTEXTS >= 1 && LAPSE_MAX_CONTEXTS <= 127, "a context's number is one byte of a record");
_Static_assert(LAPSE_MAX_OPEN_SCOPES >= 1 && LAPSE_MAX_OPEN_SCOPES <= 16383, "a depth is two bytes of a record");

/* Longer texts are cut, so that any event fits the smallest block. */
enum { LAPSE_TEXT_BYTES = 64, LAPSE_CONTEXT_NAME_BYTES = 15 };

/* Linux's numbers, so that lapse_strerror() and the manual hold for every tier. */
enum { LAPSE_NO_RECORDING = -2, LAPSE_BUSY = -16, LAPSE_INVALID = -22 };

struct lapse_context {
    uint32_t id;
    uint32_t lost_pushes; /* the innermost pushes, which found no room; their pops come first */
    bool is_named_in_block;
    uint8_t name_bytes;
    char name[LAPSE_CONTEXT_NAME_BYTES];
};

/* The low bits of a scope's key say how it ends. The others hold a serial number, a domain or a name's hash. */
enum lapse_key_kind { LAPSE_BY_TOKEN = 1, LAPSE_BY_DOMAIN, LAPSE_BY_NAME, LAPSE_KEY_KINDS };

static inline uint32_t lapse_domain_key(uint32_t domain)
{
    return domain * LAPSE_KEY_KINDS + LAPSE_BY_DOMAIN;
}

struct lapse_open_scope {
    uint64_t begin_ticks;
    uint32_t key;
    lapse_label label; /* 0 if it was not recorded, and is here only to match its end */
    /* Its attribute records, in the current block, from which each checkpoint copies them to the next. NULL once a
     * checkpoint has had no room for them. */
    const uint8_t *attributes;
    uint16_t attribute_bytes;
    uint8_t context;
};

struct lapse_embedded {
    bool is_running;
    bool is_busy;             /* an event that comes while this is set is from the port, or interrupted Lapse */
    bool has_new_definitions; /* `definitions` has grown since it was sent */
    bool has_new_events;      /* `events` holds more than its checkpoint */
    unsigned context;         /* the caller's index in `contexts` */
    unsigned lane_context;    /* whose records the lane holds now */
    unsigned context_count;
    uint32_t entered;  /* from the port's critical_enter() */
    uint32_t mistakes; /* a bit for each `enum lapse_mistake` that the call in progress has made */
    uint32_t dropped;
    uint32_t dropped_in_gaps; /* `dropped`, as it was when the lane last told of a gap */
    uint32_t last_switch;     /* its number, which is odd in a gap */
    uint32_t serial;
    lapse_label last_label;
    size_t scope_count;

    uint8_t *at; /* the next byte of `events` */
    struct lapse_block *events;
    struct lapse_block *definitions;
    struct lapse_block *newest; /* the slot last taken */
    struct lapse_block *resent; /* the definitions last repeated */
    size_t event_slots;

    struct lapse_port port;

    uint64_t now_ticks;
    uint64_t lane_ticks;
    uint64_t tick_mask;
    uint64_t finished;

    struct lapse_context contexts[LAPSE_MAX_CONTEXTS];
    struct lapse_open_scope scopes[LAPSE_MAX_OPEN_SCOPES]; /* of all contexts, in the order begun */
};
extern struct lapse_embedded lapse_embedded;

/* Takes the critical section. Returns false, without it, if there is no recording or the recorder is busy or has no
 * room for this context; then `events` are counted as dropped. */
bool lapse_embedded_enter(uint32_t events);
void lapse_embedded_leave(void);

/* Extends the port's counter to 64 bits, into `now_ticks`. */
void lapse_embedded_read_clock(void);

/* The index of the context that has this id, or LAPSE_MAX_CONTEXTS if there is no room for it. */
unsigned lapse_embedded_context(uint32_t id);

/* The length of the longest start of a text that is within `most_bytes` and ends between UTF-8 characters. Cutting
 * counts as a mistake. */
size_t lapse_embedded_cut(const char *text, size_t bytes, size_t most_bytes);
#define lapse_embedded_fit(text, bytes) lapse_embedded_cut(text, bytes, LAPSE_TEXT_BYTES)

/* Defines a label, with no check for one like it. Returns 0 if there is no room. Takes the critical section. */
lapse_label lapse_embedded_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                                 uint32_t level);

/* These take the critical section, and `event` may be NULL in all of them. */

/* Begins a scope under `key`. If that is not recorded, its end is matched all the same, unless this returns false. */
bool lapse_embedded_begin(uint32_t key, lapse_label label, const struct lapse_event *event);
uint64_t lapse_embedded_begin_token(lapse_label label, const struct lapse_event *event);

/* Ends the context's innermost scope with `key`. Returns 0, or -1 if there is none. */
int lapse_embedded_end(uint32_t key);

/* Takes the critical section, and returns true, if an event with this label is to be written now. */
bool lapse_embedded_enter_event(lapse_label label);

#ifdef LAPSE_TIER_HEAP
/* Adds an entry to the definitions, inside the critical section. Returns false if there is no room. */
bool lapse_embedded_define(enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count);
#endif

#endif
