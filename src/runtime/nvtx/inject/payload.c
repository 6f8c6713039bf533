/* Walks blobs as their schemas describe them. Each read_ function returns how many bytes its value takes up where
 * it stands, or UNKNOWN; the walk then resumes at the next member that states its own offset. */
#include "runtime/nvtx/inject/payload.h"

#include "runtime/nvtx/inject/scalar.h"

#include <string.h>

#define UNKNOWN UINT64_MAX

enum { MAX_STEPS = 1 << 15, MAX_TERMINATED_BYTES = 1 << 20 };

/* Memory that may be read. */
struct blob_region {
    const uint8_t *at;
    uint64_t bytes;
};

struct blob_walk {
    struct lapse_payload *payload;
    struct lapse_fields *fields;
    const struct lapse_catalog *catalog;
    const struct nvtx_blob *blobs;
    size_t blob_count;
    struct blob_region blob;
    unsigned depth;
    unsigned steps;
    bool is_quiet;   /* measure, but add no fields */
    bool is_prescan; /* a first, quiet pass that only collects numbers, and so expects to lack some */
};

/* One member of a schema that is being read. */
struct member_reading {
    const struct lapse_member *member;
    const struct lapse_scalar *scalar; /* its type is one of these two */
    const struct lapse_schema *schema;
    uint64_t named_number; /* in the member that its `detail` names, or UNKNOWN */
    uint64_t number;       /* the result: its value, or the product of its elements; or UNKNOWN */
};

static uint64_t read_member(struct blob_walk *walk, struct member_reading *reading, struct blob_region region);

static uint64_t fail(struct blob_walk *walk)
{
    walk->payload->is_bad |= !walk->is_prescan;
    return UNKNOWN;
}

static struct blob_region from(struct blob_region region, uint64_t offset)
{
    return (struct blob_region){ region.at + offset, region.bytes - offset };
}

static struct blob_region unbounded(const void *at)
{
    return (struct blob_region){ at, (UINTPTR_MAX - (uintptr_t)at) / 2 };
}

static struct blob_region region_of(const struct nvtx_blob *blob)
{
    if (!blob->data)
        return (struct blob_region){ NULL, 0 };
    return blob->size == SIZE_MAX ? unbounded(blob->data) : (struct blob_region){ blob->data, blob->size };
}

static struct member_reading reading_of(const struct blob_walk *walk, const struct lapse_member *member)
{
    struct member_reading reading = { member, lapse_scalar_of(member->type), NULL, UNKNOWN, UNKNOWN };
    if (!reading.scalar)
        reading.schema = walk->catalog->find_schema(walk->catalog->domain, member->type);
    return reading;
}

static bool has_form(const struct member_reading *reading, enum lapse_scalar_form form)
{
    return reading->scalar && reading->scalar->form == form;
}

/* The size of a value of the member's type, or 0 if that depends on the data. */
static uint64_t stride_of(const struct member_reading *reading)
{
    return reading->scalar ? reading->scalar->bytes : reading->schema ? reading->schema->size : 0;
}

static uint64_t read_scalar(struct blob_walk *walk, struct member_reading *reading, const uint8_t *at)
{
    struct lapse_value value = lapse_scalar_read(reading->scalar, at);
    if (value.type != LAPSE_TYPE_F32 && value.type != LAPSE_TYPE_F64)
        reading->number = value.as.u64;
    if (walk->is_quiet)
        return reading->scalar->bytes;

    if (reading->member->type == NVTX_ABI_TYPE_REGISTERED) {
        const char *text = value.as.u64 ? walk->catalog->find_string((nvtx_string)(uintptr_t)value.as.u64) : "";
        walk->payload->is_bad |= !text;
        value = (struct lapse_value){ .type = LAPSE_TYPE_STRING, .as.string = text ? text : "" };
    }
    lapse_fields_add(walk->fields, reading->member, value);
    return reading->scalar->bytes;
}

static uint64_t read_enumeration(struct blob_walk *walk, struct member_reading *reading, const uint8_t *at)
{
    reading->number = lapse_scalar_bits(at, reading->schema->size);
    if (!walk->is_quiet)
        lapse_fields_add(walk->fields, reading->member,
                         lapse_fields_enumerator(walk->fields, reading->schema, reading->number));
    return reading->schema->size;
}

/* numpy wraps each of its types in a schema of one member, whose name would only lengthen every key. */
static bool adds_to_key(const struct blob_walk *walk, const struct lapse_schema *schema,
                        const struct member_reading *reading)
{
    return schema->count > 1 || (*reading->member->name && !(walk->fields->key_bytes && reading->scalar));
}

/* Reads member `index`, which follows one that ended at `end`, and returns where it ends itself. */
static uint64_t read_nth(struct blob_walk *walk, const struct lapse_schema *schema, size_t index,
                         struct blob_region region, uint64_t end)
{
    const struct lapse_member *member = &schema->members[index];
    struct member_reading reading = reading_of(walk, member);
    if (!member->offset && end == UNKNOWN)
        return UNKNOWN;
    uint64_t offset = lapse_member_offset(walk->catalog, schema, member, end);
    if (offset > region.bytes)
        return fail(walk);

    uint64_t *numbers = walk->payload->numbers[walk->depth - 1];
    if (member->detail < schema->count)
        reading.named_number = numbers[member->detail];
    size_t key_bytes = walk->fields->key_bytes;
    bool was_quiet = walk->is_quiet;
    walk->is_quiet |= !reading.scalar && member->flags & NVTX_ABI_ENTRY_HIDDEN;
    if (!walk->is_quiet && adds_to_key(walk, schema, &reading))
        lapse_fields_enter_member(walk->fields, member->name, index);
    uint64_t bytes = read_member(walk, &reading, from(region, offset));
    walk->is_quiet = was_quiet;
    walk->fields->key_bytes = key_bytes;

    numbers[index] = reading.number;
    return bytes == UNKNOWN ? UNKNOWN : offset + bytes;
}

static uint64_t read_struct(struct blob_walk *walk, const struct lapse_schema *schema, struct blob_region region)
{
    uint64_t end = 0;
    for (size_t i = 0; i < schema->count && walk->steps <= MAX_STEPS; i++)
        end = read_nth(walk, schema, i, region, end);
    return walk->steps <= MAX_STEPS ? end : UNKNOWN;
}

static void prescan_struct(struct blob_walk *walk, const struct lapse_schema *schema, struct blob_region region)
{
    struct blob_walk prescan = *walk;
    prescan.is_quiet = prescan.is_prescan = true;
    read_struct(&prescan, schema, region);
    walk->steps = prescan.steps;
}

static uint64_t read_union(struct blob_walk *walk, const struct member_reading *reading, struct blob_region region)
{
    const struct lapse_schema *schema = reading->schema;
    uint64_t chosen = reading->named_number;
    if (schema->kind == NVTX_ABI_SCHEMA_TAGGED_UNION) {
        chosen = UNKNOWN;
        for (size_t i = 0; i < schema->count; i++) {
            const struct lapse_member *member = &schema->members[i];
            if (member->type == NVTX_ABI_TYPE_SELECTOR && member->offset < region.bytes &&
                region.bytes - member->offset >= sizeof(int))
                chosen = lapse_scalar_bits(region.at + member->offset, sizeof(int));
        }
    }
    if (chosen >= schema->count)
        return fail(walk);
    return read_nth(walk, schema, (size_t)chosen, region, lapse_union_start(schema));
}

static uint64_t read_schema(struct blob_walk *walk, struct member_reading *reading, struct blob_region region)
{
    const struct lapse_schema *schema = reading->schema;
    if (walk->depth == LAPSE_MAX_PAYLOAD_NESTING)
        return fail(walk);
    if (schema->size && schema->size < region.bytes)
        region.bytes = schema->size;

    uint64_t *numbers = walk->payload->numbers[walk->depth++];
    memset(numbers, 0xFF, schema->count * sizeof *numbers);
    walk->steps += (unsigned)schema->count / 16;
    if (schema->looks_ahead && !lapse_schema_is_union(schema))
        prescan_struct(walk, schema, region);
    uint64_t end =
        lapse_schema_is_union(schema) ? read_union(walk, reading, region) : read_struct(walk, schema, region);
    walk->depth--;

    if (schema->count == 1)
        reading->number = numbers[0];
    if (schema->size)
        return schema->size;
    return end == UNKNOWN || schema->kind == NVTX_ABI_SCHEMA_DYNAMIC ? end : lapse_align(end, schema->alignment);
}

/* One value of the member's type. */
static uint64_t read_value(struct blob_walk *walk, struct member_reading *reading, struct blob_region region)
{
    if (++walk->steps > MAX_STEPS) {
        walk->fields->is_cut = true;
        return UNKNOWN;
    }
    if (reading->schema && reading->schema->kind != LAPSE_SCHEMA_ENUMERATION)
        return read_schema(walk, reading, region);
    if (!stride_of(reading) || stride_of(reading) > region.bytes)
        return fail(walk);
    return reading->scalar ? read_scalar(walk, reading, region.at) : read_enumeration(walk, reading, region.at);
}

/* The first elements become fields. The rest are only measured, and not even that if all have one size. */
static uint64_t read_elements(struct blob_walk *walk, struct member_reading *reading, struct blob_region region,
                              uint64_t count)
{
    uint64_t stride = stride_of(reading), end = 0, product = 1;
    size_t key_bytes = walk->fields->key_bytes;
    bool was_quiet = walk->is_quiet;
    for (uint64_t i = 0; i < count && end != UNKNOWN; i++) {
        if (i == LAPSE_MAX_ARRAY_FIELDS) {
            walk->fields->is_cut |= !walk->is_quiet && !(reading->member->flags & NVTX_ABI_ENTRY_HIDDEN);
            walk->is_quiet = true;
            product = UNKNOWN;
            if (stride)
                break;
        }
        if (!walk->is_quiet)
            lapse_fields_enter_element(walk->fields, i);
        reading->number = UNKNOWN;
        uint64_t bytes = end <= region.bytes ? read_value(walk, reading, from(region, end)) : fail(walk);
        walk->fields->key_bytes = key_bytes;
        end = bytes == UNKNOWN ? UNKNOWN : end + bytes;
        if (product == UNKNOWN || __builtin_mul_overflow(product, reading->number, &product))
            product = UNKNOWN;
    }
    walk->is_quiet = was_quiet;
    reading->number = product;
    return stride ? count * stride : end;
}

static bool is_character(uint64_t type)
{
    return type == NVTX_ABI_TYPE_CHAR || (type >= NVTX_ABI_TYPE_WCHAR && type <= NVTX_ABI_TYPE_CHAR32);
}

static uint64_t read_array(struct blob_walk *walk, struct member_reading *reading, struct blob_region region,
                           uint64_t count)
{
    uint64_t stride = stride_of(reading);
    if (count == UNKNOWN || (stride && count > region.bytes / stride))
        return fail(walk);
    bool is_text = has_form(reading, LAPSE_SCALAR_TEXT) || is_character(reading->member->type);
    if (!is_text && !has_form(reading, LAPSE_SCALAR_BYTE))
        return read_elements(walk, reading, region, count);

    walk->steps++;
    if (!walk->is_quiet)
        lapse_fields_add(walk->fields, reading->member,
                         is_text ? lapse_fields_text(walk->fields, region.at, (size_t)stride, (size_t)count)
                                 : lapse_fields_hex(walk->fields, region.at, (size_t)count));
    return count * stride;
}

static bool is_zero(const uint8_t *at, uint64_t bytes)
{
    while (bytes && !at[bytes - 1])
        bytes--;
    return !bytes;
}

/* How many elements come before one that is all zeros. */
static uint64_t count_to_zero(struct blob_walk *walk, struct blob_region region, uint64_t stride, uint64_t tested_bytes)
{
    uint64_t count = 0;
    while (count < region.bytes / stride && count * stride < MAX_TERMINATED_BYTES &&
           !is_zero(region.at + count * stride, tested_bytes))
        count++;
    walk->steps += (unsigned)(count * stride / 256);
    return count * stride < MAX_TERMINATED_BYTES ? count : UNKNOWN;
}

/* Texts of one fixed size, up to an empty one. */
static uint64_t read_texts(struct blob_walk *walk, struct member_reading *reading, struct blob_region region,
                           uint64_t unit)
{
    uint64_t length = reading->member->detail;
    uint64_t count = length <= region.bytes / unit ? count_to_zero(walk, region, length * unit, unit) : UNKNOWN;
    if (count == UNKNOWN)
        return fail(walk);
    size_t key_bytes = walk->fields->key_bytes;
    walk->fields->is_cut |= count > LAPSE_MAX_ARRAY_FIELDS;
    for (uint64_t i = 0; i < count && i < LAPSE_MAX_ARRAY_FIELDS; i++) {
        lapse_fields_enter_element(walk->fields, i);
        read_array(walk, reading, from(region, i * length * unit), length);
        walk->fields->key_bytes = key_bytes;
    }
    return (count + 1) * length * unit;
}

/* The end of the region will do for a terminator: programs often give a string's length as its size. */
static uint64_t read_terminated(struct blob_walk *walk, struct member_reading *reading, struct blob_region region)
{
    uint64_t stride = stride_of(reading);
    if (!stride || stride > MAX_TERMINATED_BYTES)
        return fail(walk);
    if (has_form(reading, LAPSE_SCALAR_TEXT) && reading->member->detail)
        return read_texts(walk, reading, region, stride);
    uint64_t bytes = read_array(walk, reading, region, count_to_zero(walk, region, stride, stride));
    return bytes == UNKNOWN ? UNKNOWN : bytes + stride;
}

/* The member that a whole blob amounts to. */
static struct lapse_member member_of_blob(const struct nvtx_blob *blob)
{
    struct lapse_member member = { .type = blob->schema, .name = "" };
    const struct lapse_scalar *scalar = lapse_scalar_of(blob->schema);
    if (blob->schema == NVTX_ABI_TYPE_RAW) {
        member.type = NVTX_ABI_TYPE_BYTE;
        member.flags = NVTX_ABI_ENTRY_ARRAY_FIXED;
        member.detail = blob->size;
    } else if (scalar && scalar->form == LAPSE_SCALAR_TEXT) {
        member.flags = NVTX_ABI_ENTRY_ARRAY_TERMINATED;
    } else if (scalar && blob->size != SIZE_MAX && blob->size / scalar->bytes > 1) {
        member.flags = NVTX_ABI_ENTRY_ARRAY_FIXED;
        member.detail = blob->size / scalar->bytes;
    }
    return member;
}

static uint64_t number_in_blob(struct blob_walk *walk, uint64_t index)
{
    if (index >= walk->blob_count || walk->depth == LAPSE_MAX_PAYLOAD_NESTING || !walk->blobs[index].data)
        return UNKNOWN;
    struct blob_walk prescan = *walk;
    prescan.is_quiet = prescan.is_prescan = true;
    struct lapse_member member = member_of_blob(&walk->blobs[index]);
    struct member_reading reading = reading_of(walk, &member);
    read_member(&prescan, &reading, region_of(&walk->blobs[index]));
    walk->steps = prescan.steps;
    return reading.number;
}

/* The member's value or values, which lie at the start of `region`. */
static uint64_t read_content(struct blob_walk *walk, struct member_reading *reading, struct blob_region region)
{
    const struct lapse_member *member = reading->member;
    switch (member->flags & NVTX_ABI_ENTRY_ARRAY_MASK) {
    case 0:
        if (!has_form(reading, LAPSE_SCALAR_TEXT))
            return read_value(walk, reading, region);
        return member->detail ? read_array(walk, reading, region, member->detail)
                              : read_terminated(walk, reading, region);
    case NVTX_ABI_ENTRY_ARRAY_FIXED:
        return read_array(walk, reading, region, member->detail);
    case NVTX_ABI_ENTRY_ARRAY_TERMINATED:
        return read_terminated(walk, reading, region);
    case NVTX_ABI_ENTRY_ARRAY_BY_ENTRY:
        return read_array(walk, reading, region, reading->named_number);
    case NVTX_ABI_ENTRY_ARRAY_BY_BLOB:
        return read_array(walk, reading, region, number_in_blob(walk, member->detail));
    default:
        return fail(walk);
    }
}

/* What may be read at `address`. `at` is NULL if nothing may. */
static struct blob_region region_at(const struct blob_walk *walk, const struct member_reading *reading,
                                    uintptr_t address)
{
    for (size_t i = 0; i < walk->blob_count; i++) {
        const struct nvtx_blob *blob = &walk->blobs[i];
        uintptr_t offset = address - (uintptr_t)blob->data;
        if (blob->data && offset < (blob->size == SIZE_MAX ? 1 : blob->size))
            return from(region_of(blob), offset);
    }
    bool is_trusted = reading->member->flags & NVTX_ABI_ENTRY_DEEP_COPY || has_form(reading, LAPSE_SCALAR_TEXT);
    return is_trusted && walk->catalog->trusts_pointers ? unbounded((const void *)address) : (struct blob_region){ 0 };
}

static void follow(struct blob_walk *walk, struct member_reading *reading, const uint8_t *at)
{
    uint64_t flags = reading->member->flags;
    uintptr_t link = (uintptr_t)lapse_scalar_bits(at, sizeof link);
    if (flags & (NVTX_ABI_ENTRY_FROM_BASE | NVTX_ABI_ENTRY_FROM_HERE)) {
        uintptr_t offset = link;
        if (!(flags & NVTX_ABI_ENTRY_FROM_BASE))
            offset += (uintptr_t)at + sizeof link - (uintptr_t)walk->blob.at;
        if (offset <= walk->blob.bytes)
            read_content(walk, reading, from(walk->blob, offset));
        else
            fail(walk);
    } else if (link) {
        struct blob_region target = region_at(walk, reading, link);
        if (target.at)
            read_content(walk, reading, target);
        else if (!walk->is_quiet)
            lapse_fields_add(walk->fields, &(struct lapse_member){ .flags = flags & NVTX_ABI_ENTRY_HIDDEN },
                             (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = link });
    }
}

static uint64_t read_member(struct blob_walk *walk, struct member_reading *reading, struct blob_region region)
{
    if (!lapse_member_is_indirect(reading->member))
        return read_content(walk, reading, region);
    if (region.bytes < sizeof(void *))
        return fail(walk);
    walk->steps++;
    if (!walk->is_prescan)
        follow(walk, reading, region.at);
    return sizeof(void *);
}

static void read_blob(struct blob_walk *walk, const struct nvtx_blob *blob)
{
    /* An empty numpy array has no size, and not even the length that its schema declares. */
    if (blob->schema == NVTX_ABI_TYPE_REFERENCED || !blob->size)
        return;
    struct lapse_member member = member_of_blob(blob);
    struct member_reading reading = reading_of(walk, &member);
    walk->blob = region_of(blob);
    if (!walk->blob.at)
        fail(walk);
    else
        read_member(walk, &reading, walk->blob);
}

void lapse_payload_decode(struct lapse_payload *payload, const struct lapse_catalog *catalog,
                          const struct nvtx_blob *blobs, size_t count)
{
    lapse_fields_clear(&payload->fields);
    payload->is_bad = count > LAPSE_MAX_PAYLOAD_BLOBS || (count && !blobs);
    if (payload->is_bad)
        return;

    struct blob_walk walk = {
        .payload = payload, .fields = &payload->fields, .catalog = catalog, .blobs = blobs, .blob_count = count
    };
    for (size_t i = 0; i < count && walk.steps <= MAX_STEPS; i++)
        read_blob(&walk, &blobs[i]);
    payload->fields.is_cut |= walk.steps > MAX_STEPS;
}
