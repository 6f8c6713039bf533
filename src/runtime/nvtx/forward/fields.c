/* Packs fields for the tool. A schema's key in its domain's trie is, for each field, a byte for its type, a byte for
 * its size, and its terminated key.
 *
 * Every schema is static, since that is the kind that tools read best. Each field starts at a multiple of 8 bytes, and
 * a string lies in place, in room that is a power of two. */
#include "runtime/nvtx/forward/message.h"

#include <stdatomic.h>
#include <string.h>

/* Keys that are made at run time could otherwise fill the memory with schemas. */
enum { MAX_SCHEMAS = 16384, NUMBER_SHIFT = 3, LEAST_TEXT_SHIFT = 5 };

struct tool_schema {
    struct lapse_trie_node node;
    size_t field_count;
    struct lapse_tool_handle tool;
};

static size_t text_bytes(const struct lapse_value *value)
{
    size_t bytes = lapse_value_text_bytes(value);
    return bytes < LAPSE_MAX_TEXT_BYTES ? bytes : LAPSE_MAX_TEXT_BYTES - 1;
}

/* The field takes 1 << this many bytes. */
static unsigned size_shift(const struct lapse_value *value)
{
    if (value->type != LAPSE_TYPE_STRING)
        return NUMBER_SHIFT;
    unsigned shift = LEAST_TEXT_SHIFT;
    for (size_t bytes = text_bytes(value); bytes >> shift;)
        shift++;
    return shift;
}

static uint64_t register_schema(nvtx_domain domain, const void *object)
{
    static const uint8_t types[] = {
        [LAPSE_TYPE_I64] = NVTX_ABI_TYPE_INT64,  [LAPSE_TYPE_U64] = NVTX_ABI_TYPE_UINT64,
        [LAPSE_TYPE_F64] = NVTX_ABI_TYPE_DOUBLE, [LAPSE_TYPE_I32] = NVTX_ABI_TYPE_INT32,
        [LAPSE_TYPE_U32] = NVTX_ABI_TYPE_UINT32, [LAPSE_TYPE_F32] = NVTX_ABI_TYPE_FLOAT,
        [LAPSE_TYPE_BOOL] = NVTX_ABI_TYPE_INT32, [LAPSE_TYPE_STRING] = NVTX_ABI_TYPE_TEXT,
    };
    const struct tool_schema *schema = object;
    LAPSE_SCRATCH(scratch);
    struct nvtx_entry *entries = lapse_scratch_reserve(&scratch, schema->field_count * sizeof *entries);
    if (!entries)
        return 0;
    size_t offset = 0;
    const char *field = schema->node.name;
    for (size_t i = 0; i < schema->field_count; i++, field += strlen(field) + 1) {
        size_t bytes = (size_t)1 << field[1];
        entries[i] = (struct nvtx_entry){ .type = types[(int)field[0]],
                                          .name = field + 2,
                                          .detail = field[0] == LAPSE_TYPE_STRING ? bytes : 0,
                                          .offset = offset };
        offset += bytes;
    }
    struct nvtx_schema description = { .valid = NVTX_ABI_SCHEMA_HAS_KIND | NVTX_ABI_SCHEMA_HAS_ENTRIES |
                                                NVTX_ABI_SCHEMA_HAS_COUNT | NVTX_ABI_SCHEMA_HAS_SIZE,
                                       .kind = NVTX_ABI_SCHEMA_STATIC,
                                       .entries = entries,
                                       .entry_count = schema->field_count,
                                       .size = offset };
    return lapse_tool.payload.register_schema(domain, &description);
}

/* Returns the tool's id for the schema, or 0. */
static uint64_t find_schema(struct lapse_domain *domain, const char *name, size_t name_bytes, size_t field_count)
{
    static atomic_uint schema_count;
    struct tool_schema *schema = lapse_trie_find(&domain->schemas, 0, name, name_bytes);
    if (!schema && schema_count < MAX_SCHEMAS) {
        schema_count++;
        struct tool_schema fresh = { .field_count = field_count };
        schema = lapse_trie_add(&domain->schemas, 0, name, name_bytes, &fresh, sizeof fresh);
    }
    struct lapse_tool_handle tool_domain = lapse_tool_domain(domain);
    return schema && tool_domain.generation
               ? lapse_tool_register_once(&schema->tool, tool_domain, register_schema, schema)
               : 0;
}

/* `out` is zeroed. */
static void put_value(char *out, const struct lapse_value *value)
{
    union nvtx_payload number;
    if (lapse_number_fill(&number, value))
        memcpy(out, &number, sizeof number);
    else if (value->as.string)
        memcpy(out, value->as.string, text_bytes(value));
}

bool lapse_fields_pack(struct nvtx_blob *blob, struct lapse_domain *domain, const struct lapse_field *fields,
                       size_t count, struct lapse_scratch *scratch)
{
    if (!count || !lapse_tool.payload.register_schema)
        return false;
    count = count < LAPSE_MAX_FIELDS ? count : LAPSE_MAX_FIELDS;
    size_t valid_count = 0, data_bytes = 0, name_bytes = 0;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        if (!lapse_field_is_valid(field))
            continue;
        valid_count++;
        data_bytes += (size_t)1 << size_shift(&field->value);
        name_bytes += 2 + strlen(field->key) + 1;
    }
    char *data = valid_count ? lapse_scratch_reserve(scratch, data_bytes + name_bytes) : NULL;
    if (!data)
        return false;

    char *out = memset(data, 0, data_bytes), *name = data + data_bytes;
    for (const struct lapse_field *field = fields; field < fields + count; field++) {
        if (!lapse_field_is_valid(field))
            continue;
        unsigned shift = size_shift(&field->value);
        put_value(out, &field->value);
        out += (size_t)1 << shift;
        *name++ = (char)field->value.type;
        *name++ = (char)shift;
        name = stpcpy(name, field->key) + 1;
    }
    *blob = (struct nvtx_blob){ find_schema(domain, data + data_bytes, name_bytes, valid_count), data_bytes, data };
    return blob->schema != 0;
}

int32_t lapse_number_fill(union nvtx_payload *number, const struct lapse_value *value)
{
    static const uint8_t tags[] = {
        [LAPSE_TYPE_I64] = NVTX_ABI_PAYLOAD_I64,  [LAPSE_TYPE_U64] = NVTX_ABI_PAYLOAD_U64,
        [LAPSE_TYPE_F64] = NVTX_ABI_PAYLOAD_F64,  [LAPSE_TYPE_I32] = NVTX_ABI_PAYLOAD_I32,
        [LAPSE_TYPE_U32] = NVTX_ABI_PAYLOAD_U32,  [LAPSE_TYPE_F32] = NVTX_ABI_PAYLOAD_F32,
        [LAPSE_TYPE_BOOL] = NVTX_ABI_PAYLOAD_I32,
    };
    int32_t tag = value->type < LAPSE_COUNT(tags) ? tags[value->type] : NVTX_ABI_PAYLOAD_NONE;
    *number = (union nvtx_payload){ 0 };
    if (tag == NVTX_ABI_PAYLOAD_F32)
        number->f32 = (float)value->as.f64;
    else if (tag == NVTX_ABI_PAYLOAD_I32 || tag == NVTX_ABI_PAYLOAD_U32)
        number->u32 = value->type == LAPSE_TYPE_BOOL ? value->as.u64 != 0 : (uint32_t)value->as.u64;
    else if (tag)
        number->u64 = value->as.u64;
    return tag;
}
