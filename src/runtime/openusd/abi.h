/* What OpenUSD's headers compile into its libraries and its users' programs, as C sees it. Each struct is the start of
 * the class that its comment names, in pxr/base/trace/. Times are readings of the processor's counter. */
#ifndef LAPSE_OPENUSD_ABI_H
#define LAPSE_OPENUSD_ABI_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* TraceStaticKeyData, and TraceDynamicKey, which has only a name. A TraceKey is a pointer to one. */
struct usd_key {
    const char *function;
    const char *signature;
    const char *name;
};

enum usd_event_type { USD_BEGIN, USD_END, USD_TIMESPAN, USD_MARKER, USD_DELTA, USD_VALUE, USD_DATA, USD_LARGE_DATA };
enum usd_data_type { USD_STRING, USD_BOOL, USD_INT, USD_UINT, USD_FLOAT };

/* TraceEvent. */
struct usd_event {
    const struct usd_key *key;
    uint32_t category;
    uint8_t data_type; /* unset but in the two types of data */
    uint8_t type;
    uint64_t ticks; /* of a time span, its end */
    union {
        uint64_t start_ticks;
        uint64_t bits;
        double amount;
        bool flag;
        const char *text;
    };
};

/* TraceEventContainer::_Node. */
struct usd_node {
    struct usd_event *end;
    struct usd_event *limit;
};

/* TraceEventContainer, which is the start of a TraceEventList. A writer stores its event at `next`, advances that and
 * the last node's end, and calls Allocate() if the node is then full. */
struct usd_list {
    struct usd_event *next;
    struct usd_node *first;
    struct usd_node *last;
};

/* TraceDataBuffer::Allocator, which holds the strings of a list's events. A writer takes bytes from `next`, and first
 * calls AllocateBlock() if there are too few. It lies inside the list, at a place that depends on the C++ library. */
struct usd_arena {
    char *end;
    char *next;
};

enum { USD_LIST_MAX_BYTES = 256 };

/* TraceCollector::_PerThreadData. Whoever takes the list away waits until `is_writing` is false. */
struct usd_thread {
    atomic_bool is_writing;
    struct usd_list *_Atomic list;
};

/* The functions that are hooked. A member's first parameter is `this`. */
struct usd_functions {
    void (*scope)(const struct usd_key *const *key, uint64_t start_ticks, uint64_t end_ticks);
    void (*set_enabled)(void *collector, bool is_enabled);
    void (*measure_overhead)(void *collector);
    struct usd_thread *(*get_thread)(void *collector);
    void (*allocate_node)(struct usd_list *list);
    void (*allocate_block)(struct usd_arena *arena, size_t alignment, size_t bytes);

    uint64_t (*begin)(struct usd_thread *thread, const struct usd_key *key, uint32_t category);
    uint64_t (*end)(struct usd_thread *thread, const struct usd_key *key, uint32_t category);
    uint64_t (*marker)(struct usd_thread *thread, const struct usd_key *key, uint32_t category);
    void (*begin_at)(struct usd_thread *thread, const struct usd_key *key, double ms, uint32_t category);
    void (*end_at)(struct usd_thread *thread, const struct usd_key *key, double ms, uint32_t category);
    void (*marker_at)(struct usd_thread *thread, const struct usd_key *key, double ms, uint32_t category);
    void (*delta)(struct usd_thread *thread, const struct usd_key *key, double amount, uint32_t category);
    void (*value)(struct usd_thread *thread, const struct usd_key *key, double amount, uint32_t category);
    void (*set_python_tracing)(void *collector, bool is_enabled);
    void (*push_python)(struct usd_thread *thread, const struct usd_key *key, bool is_enabled);
    void (*pop_python)(struct usd_thread *thread, bool is_enabled);
};

#endif
