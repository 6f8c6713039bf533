/* Our own copies of the schemas and enumerations that a program registers, since it may free its own at once.
 * Nothing here or in payload.h calls the recorder or the OS, so both can be fuzzed alone. */
#ifndef LAPSE_NVTX_INJECT_SCHEMA_H
#define LAPSE_NVTX_INJECT_SCHEMA_H

#include "runtime/nvtx/abi_payload.h"

#include <stdbool.h>

enum { LAPSE_MAX_SCHEMA_MEMBERS = 4096 };

/* One more kind, beside `enum nvtx_schema_kind`. */
enum { LAPSE_SCHEMA_ENUMERATION = 0 };

/* What a chain of semantics says. Each member is 0 where it says nothing. */
struct lapse_semantics {
    uint64_t clock;
    uint64_t scope;
    uint64_t counter_flags;
    double scale_numerator;
    double scale_denominator; /* both are set, or neither */
    const char *unit;
    bool has_unsupported;
};

/* As in struct nvtx_entry. An enumerator has its value in `detail`, and `flags` set if it is a bit mask. */
struct lapse_member {
    uint64_t flags;
    uint64_t type;
    uint64_t detail;
    uint64_t offset;
    const char *name;                        /* never NULL */
    const struct lapse_semantics *semantics; /* or NULL */
};

struct lapse_schema {
    uint32_t kind;
    uint32_t event_kind;  /* an `enum nvtx_event_kind`, or 0 */
    bool has_unsupported; /* among its members' semantics */
    bool looks_ahead;     /* a length or a selector comes after the member that needs it */
    size_t size;          /* 0 if it depends on the data */
    size_t alignment;
    size_t packing; /* the most that a member is aligned to */
    size_t count;
    struct lapse_member members[];
};

/* What ids and handles stand for, in one domain. */
struct lapse_catalog {
    uint32_t domain;
    const struct lapse_schema *(*find_schema)(uint32_t domain, uint64_t id); /* NULL if it is unknown */
    const char *(*find_string)(nvtx_string handle);                          /* likewise */
    void *(*allocate)(size_t bytes);                                         /* zeroed, or NULL */
    bool trusts_pointers; /* whether a payload may point outside its event's blobs */
};

/* Each makes one allocation, or returns NULL if what it was given is not valid. */
struct lapse_schema *lapse_schema_copy(const struct lapse_catalog *catalog, const struct nvtx_schema *schema);
struct lapse_schema *lapse_schema_copy_enumeration(const struct lapse_catalog *catalog,
                                                   const struct nvtx_enumeration *enumeration);

/* The unit is the caller's own string. */
struct lapse_semantics lapse_semantics_read(const struct nvtx_semantics *chain);

/* Whether the member holds the address or offset of its value, rather than the value. */
bool lapse_member_is_indirect(const struct lapse_member *member);

/* Where a member goes if the one before it ends at `end`. 1 stands in for the alignment of an unknown type. */
uint64_t lapse_member_offset(const struct lapse_catalog *catalog, const struct lapse_schema *schema,
                             const struct lapse_member *member, uint64_t end);

static inline bool lapse_schema_is_union(const struct lapse_schema *schema)
{
    return schema->kind == NVTX_ABI_SCHEMA_UNION || schema->kind == NVTX_ABI_SCHEMA_TAGGED_UNION;
}

static inline uint64_t lapse_align(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

/* Where a union's members start, unless they say otherwise: after a selector that comes first. */
static inline uint64_t lapse_union_start(const struct lapse_schema *schema)
{
    const struct lapse_member *first = &schema->members[0];
    return first->type == NVTX_ABI_TYPE_SELECTOR && !first->offset ? lapse_align(sizeof(int), schema->alignment) : 0;
}

#endif
