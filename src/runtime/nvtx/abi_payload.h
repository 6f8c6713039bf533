/* NVTX's payload extension: blobs of the program's own data on an event, and the schemas that describe them. */
#ifndef LAPSE_NVTX_ABI_PAYLOAD_H
#define LAPSE_NVTX_ABI_PAYLOAD_H

#include "runtime/nvtx/abi_extension.h"

#define NVTX_ABI_PAYLOAD_REVISION 0x0104

/* An entry's type, or a blob's schema, is one of these or the id of a registered schema or enumeration. */
enum nvtx_type {
    NVTX_ABI_TYPE_CHAR = 1,
    NVTX_ABI_TYPE_UCHAR,
    NVTX_ABI_TYPE_SHORT,
    NVTX_ABI_TYPE_USHORT,
    NVTX_ABI_TYPE_INT,
    NVTX_ABI_TYPE_UINT,
    NVTX_ABI_TYPE_LONG,
    NVTX_ABI_TYPE_ULONG,
    NVTX_ABI_TYPE_LONGLONG,
    NVTX_ABI_TYPE_ULONGLONG,
    NVTX_ABI_TYPE_INT8,
    NVTX_ABI_TYPE_UINT8,
    NVTX_ABI_TYPE_INT16,
    NVTX_ABI_TYPE_UINT16,
    NVTX_ABI_TYPE_INT32,
    NVTX_ABI_TYPE_UINT32,
    NVTX_ABI_TYPE_INT64,
    NVTX_ABI_TYPE_UINT64,
    NVTX_ABI_TYPE_FLOAT,
    NVTX_ABI_TYPE_DOUBLE,
    NVTX_ABI_TYPE_LONGDOUBLE,
    NVTX_ABI_TYPE_SIZE,
    NVTX_ABI_TYPE_ADDRESS,
    NVTX_ABI_TYPE_WCHAR,
    NVTX_ABI_TYPE_CHAR8,
    NVTX_ABI_TYPE_CHAR16,
    NVTX_ABI_TYPE_CHAR32,
    NVTX_ABI_TYPE_BYTE = 32,
    NVTX_ABI_TYPE_INT128,
    NVTX_ABI_TYPE_UINT128,
    NVTX_ABI_TYPE_FLOAT16 = 42,
    NVTX_ABI_TYPE_FLOAT32,
    NVTX_ABI_TYPE_FLOAT64,
    NVTX_ABI_TYPE_FLOAT128,
    NVTX_ABI_TYPE_BF16 = 50,
    NVTX_ABI_TYPE_TF32 = 52,
    NVTX_ABI_TYPE_RANGE_ID = 67,
    NVTX_ABI_TYPE_CATEGORY,
    NVTX_ABI_TYPE_COLOR,
    NVTX_ABI_TYPE_SCOPE,
    NVTX_ABI_TYPE_PID32,
    NVTX_ABI_TYPE_PID64,
    NVTX_ABI_TYPE_TID32,
    NVTX_ABI_TYPE_TID64,
    NVTX_ABI_TYPE_TEXT,
    NVTX_ABI_TYPE_TEXT8,
    NVTX_ABI_TYPE_TEXT16,
    NVTX_ABI_TYPE_TEXT32,
    NVTX_ABI_TYPE_REGISTERED = 80,
    NVTX_ABI_TYPE_SELECTOR = 100,    /* says which member of the enclosing union is live */
    NVTX_ABI_TYPE_REFERENCED = 1022, /* blobs only: memory that the event's other blobs point into */
    NVTX_ABI_TYPE_RAW,               /* blobs only: bytes with no layout */
};

/* The masks cover groups of exclusive values. */
enum nvtx_entry_flag {
    NVTX_ABI_ENTRY_POINTER = 1 << 1,
    NVTX_ABI_ENTRY_FROM_BASE = 1 << 2,
    NVTX_ABI_ENTRY_FROM_HERE = 1 << 3,
    NVTX_ABI_ENTRY_ARRAY_FIXED = 1 << 4,      /* `detail` is the length */
    NVTX_ABI_ENTRY_ARRAY_TERMINATED = 2 << 4, /* it ends with a zero element */
    NVTX_ABI_ENTRY_ARRAY_BY_ENTRY = 3 << 4,   /* `detail` is the entry that holds the length */
    NVTX_ABI_ENTRY_ARRAY_BY_BLOB = 4 << 4,    /* `detail` is the event's blob that holds the length */
    NVTX_ABI_ENTRY_ARRAY_MASK = 7 << 4,
    NVTX_ABI_ENTRY_DEEP_COPY = 1 << 8,
    NVTX_ABI_ENTRY_HIDDEN = 1 << 9,
    NVTX_ABI_ENTRY_MESSAGE = 1 << 10,
    NVTX_ABI_ENTRY_TIMESTAMP = 2 << 10,
    NVTX_ABI_ENTRY_ROLE_MASK = 3 << 10,
    NVTX_ABI_ENTRY_OF_BEGIN = 1 << 12,
    NVTX_ABI_ENTRY_OF_END = 2 << 12,
    NVTX_ABI_ENTRY_OF_MASK = 7 << 12,
};

struct nvtx_entry {
    uint64_t flags;
    uint64_t type;
    const char *name;
    const char *description;
    uint64_t detail; /* an array's or embedded text's length, or the entry that selects a union's member */
    uint64_t offset; /* 0 is the next aligned place */
    const struct nvtx_semantics *semantics;
    const void *reserved;
};

enum nvtx_schema_kind {
    NVTX_ABI_SCHEMA_STATIC = 1,
    NVTX_ABI_SCHEMA_DYNAMIC,
    NVTX_ABI_SCHEMA_UNION,        /* an entry beside it selects the member */
    NVTX_ABI_SCHEMA_TAGGED_UNION, /* it has a selector of its own */
};

/* In a schema's flags: what a deferred event of that schema is. The last four are halves of a range. */
enum nvtx_event_kind {
    NVTX_ABI_EVENT_PUSH_POP = 2 << 3,
    NVTX_ABI_EVENT_START_END = 3 << 3,
    NVTX_ABI_EVENT_MARK = 4 << 3,
    NVTX_ABI_EVENT_PUSH = 5 << 3,
    NVTX_ABI_EVENT_POP = 6 << 3,
    NVTX_ABI_EVENT_START = 7 << 3,
    NVTX_ABI_EVENT_END = 8 << 3,
    NVTX_ABI_EVENT_MASK = 15 << 3,
};

enum nvtx_schema_member {
    NVTX_ABI_SCHEMA_HAS_NAME = 1 << 1,
    NVTX_ABI_SCHEMA_HAS_KIND = 1 << 2,
    NVTX_ABI_SCHEMA_HAS_FLAGS = 1 << 3,
    NVTX_ABI_SCHEMA_HAS_ENTRIES = 1 << 4,
    NVTX_ABI_SCHEMA_HAS_COUNT = 1 << 5,
    NVTX_ABI_SCHEMA_HAS_SIZE = 1 << 6,
    NVTX_ABI_SCHEMA_HAS_PACKING = 1 << 7,
    NVTX_ABI_SCHEMA_HAS_ID = 1 << 8,
};

/* Members that `valid` leaves out hold garbage. */
struct nvtx_schema {
    uint64_t valid;
    const char *name;
    uint64_t kind;
    uint64_t flags;
    const struct nvtx_entry *entries;
    size_t entry_count;
    size_t size;
    size_t packing; /* the most that any entry is aligned to, or 0 */
    uint64_t id;
    void *reserved;
};

struct nvtx_enumerator {
    const char *name;
    uint64_t value;
    int8_t is_flag;
};

enum nvtx_enumeration_member {
    NVTX_ABI_ENUM_HAS_NAME = 1 << 1,
    NVTX_ABI_ENUM_HAS_ENTRIES = 1 << 2,
    NVTX_ABI_ENUM_HAS_COUNT = 1 << 3,
    NVTX_ABI_ENUM_HAS_SIZE = 1 << 4,
    NVTX_ABI_ENUM_HAS_ID = 1 << 5,
};

struct nvtx_enumeration {
    uint64_t valid;
    const char *name;
    const struct nvtx_enumerator *entries;
    size_t entry_count;
    size_t size;
    uint64_t id;
    void *reserved;
};

struct nvtx_blob {
    uint64_t schema;
    size_t size; /* SIZE_MAX leaves it to the tool */
    const void *data;
};

/* What a counter or event belongs to, such as a device. */
struct nvtx_scope {
    size_t size;
    const char *path;
    uint64_t parent;
    uint64_t id;
};

/* The predefined scopes that are narrower than a process. All others below the first chosen id mean no more than it. */
enum nvtx_predefined_scope {
    NVTX_ABI_SCOPE_SOCKET = 3,
    NVTX_ABI_SCOPE_CORE,
    NVTX_ABI_SCOPE_LOGICAL_CORE,
    NVTX_ABI_SCOPE_INNERMOST_HARDWARE = 15,
    NVTX_ABI_SCOPE_THREAD = 22,
    NVTX_ABI_SCOPE_INNERMOST_SOFTWARE = 31,
};

#define NVTX_ABI_SCOPE_SEMANTICS_ID 1
#define NVTX_ABI_TIME_SEMANTICS_ID 2

struct nvtx_scope_semantics {
    struct nvtx_semantics header;
    uint64_t scope;
};

/* The predefined clocks that we can read. The tool's is the one behind the `timestamp` call. */
enum nvtx_clock {
    NVTX_ABI_CLOCK_TOOL = 1,
    NVTX_ABI_CLOCK_TSC = 10,
    NVTX_ABI_CLOCK_REALTIME = 12,
    NVTX_ABI_CLOCK_REALTIME_COARSE,
    NVTX_ABI_CLOCK_MONOTONIC,
    NVTX_ABI_CLOCK_MONOTONIC_RAW,
    NVTX_ABI_CLOCK_MONOTONIC_COARSE,
    NVTX_ABI_CLOCK_BOOTTIME,
    NVTX_ABI_CLOCK_TIME = 40,
    NVTX_ABI_CLOCK_TIMESPEC = 42,
    NVTX_ABI_CLOCK_STEADY = 50,
    NVTX_ABI_CLOCK_SYSTEM = 52,
};

/* When a clock read zero. */
enum nvtx_epoch { NVTX_ABI_EPOCH_BOOT = 1, NVTX_ABI_EPOCH_UNIX = 3 };

/* A clock of the program's own, which NVTX calls a time domain. */
struct nvtx_time_domain {
    uint64_t scope; /* whose time stamps are on it, unless they say otherwise */
    uint64_t type;  /* an `enum nvtx_clock`, or 0 */
    uint64_t id;
    uint64_t flags;
    int64_t ticks_per_second; /* or 0 */
    uint64_t epoch;
};

/* One moment on two clocks. */
struct nvtx_sync_point {
    int64_t from;
    int64_t to;
};

struct nvtx_time_semantics {
    struct nvtx_semantics header;
    uint64_t clock;
};

/* Events that have already happened, with their times inside them. */
struct nvtx_event_batch {
    uint64_t schema;
    size_t size;
    const void *events;
    uint64_t scope;
    uint64_t flags;
    const void *extra;
    size_t extra_size;
    size_t extra_offset;
};

struct nvtx_payload_calls {
    uint64_t (*register_schema)(nvtx_domain domain, const struct nvtx_schema *schema);
    uint64_t (*register_enumeration)(nvtx_domain domain, const struct nvtx_enumeration *enumeration);
    void (*mark)(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count);
    int (*push)(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count);
    int (*pop)(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count);
    uint64_t (*start)(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count);
    void (*end)(nvtx_domain domain, uint64_t range, const struct nvtx_blob *blobs, size_t count);
    uint8_t (*is_enabled)(nvtx_domain domain);
    int64_t (*timestamp)(void);
    uint64_t (*register_clock)(nvtx_domain domain, const struct nvtx_time_domain *clock);
    void (*clock_source)(nvtx_domain domain, uint64_t clock, uint64_t flags, int64_t (*read)(void));
    void (*clock_source_with)(nvtx_domain domain, uint64_t clock, uint64_t flags, int64_t (*read)(void *), void *data);
    uint64_t (*register_scope)(nvtx_domain domain, const struct nvtx_scope *scope);
    void (*sync_point)(nvtx_domain domain, uint64_t from, uint64_t to, int64_t from_time, int64_t to_time);
    void (*sync_points)(nvtx_domain domain, uint64_t from, uint64_t to, const struct nvtx_sync_point *points,
                        size_t count);
    void (*sync_slope)(nvtx_domain domain, uint64_t from, uint64_t to, double slope, int64_t from_time,
                       int64_t to_time);
    void (*submit)(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count);
    void (*submit_batch)(nvtx_domain domain, const struct nvtx_event_batch *batch);
};

#endif
