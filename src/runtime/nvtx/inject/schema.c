/* Checks and copies schemas, and works out the layout that C would give them. */
#include "runtime/nvtx/inject/schema.h"

#include "runtime/nvtx/abi_counters.h"
#include "runtime/nvtx/inject/scalar.h"

#include <string.h>

enum { MAX_NAME_BYTES = 255, MAX_SEMANTICS = 16, MAX_ALIGNMENT = 16, MAX_LAYOUT_BYTES = 1 << 30 };

/* Limits and interpolation say how to draw a counter, and Lapse draws all alike. */
static void read_counter_semantics(struct lapse_semantics *semantics, const struct nvtx_counter_semantics *counter)
{
    uint64_t interpolation = counter->flags & NVTX_ABI_COUNTER_INTERPOLATION_MASK;
    semantics->has_unsupported |=
        counter->flags & NVTX_ABI_COUNTER_LIMITS || (interpolation && interpolation != NVTX_ABI_COUNTER_UNTIL_NEXT);
    semantics->counter_flags = counter->flags;
    semantics->unit = counter->unit && *counter->unit ? counter->unit : NULL;
    if (counter->scale_numerator > 1 || counter->scale_denominator > 1) {
        semantics->scale_numerator = counter->scale_numerator ? (double)counter->scale_numerator : 1;
        semantics->scale_denominator = counter->scale_denominator ? (double)counter->scale_denominator : 1;
    }
}

struct lapse_semantics lapse_semantics_read(const struct nvtx_semantics *chain)
{
    struct lapse_semantics semantics = { 0 };
    for (int links = 0; chain && links < MAX_SEMANTICS; chain = chain->next, links++) {
        if (chain->id == NVTX_ABI_COUNTER_SEMANTICS_ID && chain->size >= sizeof(struct nvtx_counter_semantics))
            read_counter_semantics(&semantics, (const struct nvtx_counter_semantics *)chain);
        else if (chain->id == NVTX_ABI_TIME_SEMANTICS_ID && chain->size >= sizeof(struct nvtx_time_semantics))
            semantics.clock = ((const struct nvtx_time_semantics *)chain)->clock;
        else if (chain->id == NVTX_ABI_SCOPE_SEMANTICS_ID && chain->size >= sizeof(struct nvtx_scope_semantics))
            semantics.scope = ((const struct nvtx_scope_semantics *)chain)->scope;
        else
            semantics.has_unsupported = true;
    }
    return semantics;
}

bool lapse_member_is_indirect(const struct lapse_member *member)
{
    if (member->flags & (NVTX_ABI_ENTRY_POINTER | NVTX_ABI_ENTRY_FROM_BASE | NVTX_ABI_ENTRY_FROM_HERE))
        return true;
    /* A text that has no length and no terminator of its own is a plain `char *`. */
    const struct lapse_scalar *scalar = lapse_scalar_of(member->type);
    return scalar && scalar->form == LAPSE_SCALAR_TEXT && !member->detail &&
           !(member->flags & NVTX_ABI_ENTRY_ARRAY_MASK);
}

struct shape {
    uint64_t bytes; /* 0 if it depends on the data, or the type is unknown */
    size_t alignment;
};

static struct shape shape_of_type(const struct lapse_catalog *catalog, uint64_t type)
{
    const struct lapse_scalar *scalar = lapse_scalar_of(type);
    if (scalar)
        return (struct shape){ scalar->bytes, scalar->alignment };
    const struct lapse_schema *nested = catalog->find_schema(catalog->domain, type);
    return nested ? (struct shape){ nested->size, nested->alignment } : (struct shape){ 0, 1 };
}

static struct shape shape_of(const struct lapse_catalog *catalog, const struct lapse_schema *schema,
                             const struct lapse_member *member)
{
    struct shape shape = { sizeof(void *), _Alignof(void *) };
    if (!lapse_member_is_indirect(member)) {
        shape = shape_of_type(catalog, member->type);
        const struct lapse_scalar *scalar = lapse_scalar_of(member->type);
        uint64_t array = member->flags & NVTX_ABI_ENTRY_ARRAY_MASK;
        if (array == NVTX_ABI_ENTRY_ARRAY_FIXED || (!array && scalar && scalar->form == LAPSE_SCALAR_TEXT))
            shape.bytes *= member->detail < MAX_LAYOUT_BYTES ? member->detail : 0;
        else if (array)
            shape.bytes = 0;
    }
    if (shape.alignment > schema->packing)
        shape.alignment = schema->packing;
    return shape;
}

uint64_t lapse_member_offset(const struct lapse_catalog *catalog, const struct lapse_schema *schema,
                             const struct lapse_member *member, uint64_t end)
{
    return member->offset ? member->offset : lapse_align(end, shape_of(catalog, schema, member).alignment);
}

static bool looks_ahead(const struct lapse_catalog *catalog, const struct lapse_member *member, size_t index)
{
    if (member->detail <= index)
        return false;
    if ((member->flags & NVTX_ABI_ENTRY_ARRAY_MASK) == NVTX_ABI_ENTRY_ARRAY_BY_ENTRY)
        return true;
    const struct lapse_schema *nested = catalog->find_schema(catalog->domain, member->type);
    return nested && nested->kind == NVTX_ABI_SCHEMA_UNION;
}

static size_t natural_size(const struct lapse_catalog *catalog, const struct lapse_schema *schema)
{
    uint64_t end = 0, extent = 0;
    for (size_t i = 0; i < schema->count; i++) {
        const struct lapse_member *member = &schema->members[i];
        if (lapse_schema_is_union(schema))
            end = i ? lapse_union_start(schema) : 0;
        uint64_t offset = lapse_member_offset(catalog, schema, member, end);
        uint64_t bytes = shape_of(catalog, schema, member).bytes;
        if (!bytes || bytes > MAX_LAYOUT_BYTES || offset > MAX_LAYOUT_BYTES)
            return 0;
        end = offset + bytes;
        extent = end > extent ? end : extent;
    }
    extent = lapse_align(extent, schema->alignment);
    return extent <= MAX_LAYOUT_BYTES ? (size_t)extent : 0;
}

static void lay_out(const struct lapse_catalog *catalog, struct lapse_schema *schema)
{
    schema->alignment = 1;
    for (size_t i = 0; i < schema->count; i++) {
        size_t alignment = shape_of(catalog, schema, &schema->members[i]).alignment;
        schema->alignment = alignment > schema->alignment ? alignment : schema->alignment;
        schema->looks_ahead |= looks_ahead(catalog, &schema->members[i], i);
    }
    if (!schema->size && schema->kind != NVTX_ABI_SCHEMA_DYNAMIC)
        schema->size = natural_size(catalog, schema);
}

static size_t name_bytes(const char *name)
{
    return (name ? strnlen(name, MAX_NAME_BYTES) : 0) + 1;
}

/* The names follow the members, from `*names` on. */
static struct lapse_schema *allocate(const struct lapse_catalog *catalog, size_t count, size_t names_bytes,
                                     char **names)
{
    struct lapse_schema *schema = catalog->allocate(sizeof *schema + count * sizeof *schema->members + names_bytes);
    if (schema) {
        schema->count = count;
        *names = (char *)&schema->members[count];
    }
    return schema;
}

static const char *keep_name(char **names, const char *name)
{
    char *copy = *names;
    size_t bytes = name_bytes(name);
    if (name)
        memcpy(copy, name, bytes - 1);
    *names += bytes;
    return copy;
}

static size_t semantics_bytes(const struct nvtx_entry *entry)
{
    size_t unit_bytes = entry->semantics ? name_bytes(lapse_semantics_read(entry->semantics).unit) : 0;
    return unit_bytes ? _Alignof(struct lapse_semantics) + sizeof(struct lapse_semantics) + unit_bytes : 0;
}

/* They are kept among the names. */
static const struct lapse_semantics *keep_semantics(struct lapse_schema *schema, char **names,
                                                    const struct nvtx_entry *entry)
{
    if (!entry->semantics)
        return NULL;
    struct lapse_semantics *copy = (void *)(*names + -(uintptr_t)*names % _Alignof(struct lapse_semantics));
    *names = (char *)(copy + 1);
    *copy = lapse_semantics_read(entry->semantics);
    copy->unit = copy->unit ? keep_name(names, copy->unit) : NULL;
    schema->has_unsupported |= copy->has_unsupported;
    return copy;
}

static bool has_all(uint64_t valid, uint64_t wanted)
{
    return (valid & wanted) == wanted;
}

static bool are_usable(const void *entries, size_t count)
{
    return entries && count && count <= LAPSE_MAX_SCHEMA_MEMBERS;
}

struct lapse_schema *lapse_schema_copy(const struct lapse_catalog *catalog, const struct nvtx_schema *schema)
{
    if (!has_all(schema->valid, NVTX_ABI_SCHEMA_HAS_KIND | NVTX_ABI_SCHEMA_HAS_ENTRIES | NVTX_ABI_SCHEMA_HAS_COUNT) ||
        !are_usable(schema->entries, schema->entry_count) || schema->kind < NVTX_ABI_SCHEMA_STATIC ||
        schema->kind > NVTX_ABI_SCHEMA_TAGGED_UNION)
        return NULL;
    bool has_size = schema->valid & NVTX_ABI_SCHEMA_HAS_SIZE && schema->kind != NVTX_ABI_SCHEMA_DYNAMIC;
    if (has_size && schema->size > MAX_LAYOUT_BYTES)
        return NULL;

    size_t names_bytes = 0;
    for (size_t i = 0; i < schema->entry_count; i++)
        names_bytes += name_bytes(schema->entries[i].name) + semantics_bytes(&schema->entries[i]);
    char *names;
    struct lapse_schema *copy = allocate(catalog, schema->entry_count, names_bytes, &names);
    if (!copy)
        return NULL;

    for (size_t i = 0; i < copy->count; i++) {
        const struct nvtx_entry *entry = &schema->entries[i];
        copy->members[i] = (struct lapse_member){ .flags = entry->flags,
                                                  .type = entry->type,
                                                  .detail = entry->detail,
                                                  .offset = entry->offset,
                                                  .name = keep_name(&names, entry->name) };
        copy->members[i].semantics = keep_semantics(copy, &names, entry);
    }
    copy->kind = (uint32_t)schema->kind;
    copy->event_kind = schema->valid & NVTX_ABI_SCHEMA_HAS_FLAGS ? schema->flags & NVTX_ABI_EVENT_MASK : 0;
    copy->size = has_size ? schema->size : 0;
    copy->packing = schema->valid & NVTX_ABI_SCHEMA_HAS_PACKING && schema->packing ? schema->packing : MAX_ALIGNMENT;
    lay_out(catalog, copy);
    return copy;
}

struct lapse_schema *lapse_schema_copy_enumeration(const struct lapse_catalog *catalog,
                                                   const struct nvtx_enumeration *enumeration)
{
    size_t size = enumeration->valid & NVTX_ABI_ENUM_HAS_SIZE && enumeration->size ? enumeration->size : sizeof(int);
    if (!has_all(enumeration->valid, NVTX_ABI_ENUM_HAS_ENTRIES | NVTX_ABI_ENUM_HAS_COUNT) ||
        !are_usable(enumeration->entries, enumeration->entry_count) || size > sizeof(uint64_t))
        return NULL;

    size_t names_bytes = 0;
    for (size_t i = 0; i < enumeration->entry_count; i++)
        names_bytes += name_bytes(enumeration->entries[i].name);
    char *names;
    struct lapse_schema *copy = allocate(catalog, enumeration->entry_count, names_bytes, &names);
    if (!copy)
        return NULL;

    for (size_t i = 0; i < copy->count; i++) {
        const struct nvtx_enumerator *entry = &enumeration->entries[i];
        copy->members[i] = (struct lapse_member){ .flags = entry->is_flag != 0,
                                                  .detail = entry->value & UINT64_MAX >> (64 - 8 * size),
                                                  .name = keep_name(&names, entry->name) };
    }
    copy->kind = LAPSE_SCHEMA_ENUMERATION;
    copy->size = copy->alignment = size;
    return copy;
}
