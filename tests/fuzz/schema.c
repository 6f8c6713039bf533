/* Fuzzes the NVTX schema decoder. The input is spent on a few schemas, which may refer to each other and to
 * themselves, and then on blobs, each in memory of exactly its size so that AddressSanitizer sees any overrun. */
#include "runtime/nvtx/inject/payload.h"

#include <stdlib.h>
#include <string.h>

enum { SCHEMAS = 4, ENTRIES = 8, BLOBS = 3 };

static const uint8_t *input, *input_end;
static struct lapse_schema *schemas[SCHEMAS];

static uint8_t take_byte(void)
{
    return input < input_end ? *input++ : 0;
}

/* Mostly small, as real lengths and offsets are, but able to be anything. */
static uint64_t take_number(void)
{
    uint64_t number = take_byte();
    if (number < 0xF0)
        return number % 24;
    for (int i = 0; i < 8; i++)
        number = number << 8 | take_byte();
    return number;
}

static uint64_t take_type(void)
{
    uint8_t choice = take_byte();
    if (choice >= 0xF8)
        return NVTX_ABI_TYPE_REFERENCED + choice % 2;
    return choice >= 0x80 ? NVTX_ABI_FIRST_CHOSEN_ID + choice % SCHEMAS : choice;
}

static const char *take_name(void)
{
    static char long_name[400];
    memset(long_name, 'n', sizeof long_name - 1);
    return (const char *[]){ NULL, "", "name", long_name }[take_byte() % 4];
}

static const struct lapse_schema *find_schema(uint32_t domain, uint64_t id)
{
    (void)domain;
    return id - NVTX_ABI_FIRST_CHOSEN_ID < SCHEMAS ? schemas[id - NVTX_ABI_FIRST_CHOSEN_ID] : NULL;
}

static const char *find_string(nvtx_string handle)
{
    return (uintptr_t)handle % 2 ? "registered" : NULL;
}

static void *allocate(size_t bytes)
{
    return calloc(1, bytes);
}

static const struct lapse_catalog catalog = { .find_schema = find_schema,
                                              .find_string = find_string,
                                              .allocate = allocate };

static struct lapse_schema *take_enumeration(void)
{
    struct nvtx_enumerator entries[ENTRIES];
    struct nvtx_enumeration enumeration = { .valid = ~(uint64_t)take_byte(), .entries = entries };
    enumeration.entry_count = take_byte() % (ENTRIES + 1);
    enumeration.size = (size_t)take_number();
    for (size_t i = 0; i < enumeration.entry_count; i++) {
        entries[i].name = take_name();
        entries[i].value = take_number();
        entries[i].is_flag = (int8_t)(take_byte() % 2);
    }
    return lapse_schema_copy_enumeration(&catalog, &enumeration);
}

static struct lapse_schema *take_schema(void)
{
    struct nvtx_entry entries[ENTRIES] = { 0 };
    struct nvtx_schema schema = { .kind = take_byte() % 6, .entries = entries };
    if (schema.kind == LAPSE_SCHEMA_ENUMERATION)
        return take_enumeration();
    schema.valid = ~(uint64_t)take_byte();
    schema.entry_count = take_byte() % (ENTRIES + 1);
    schema.size = (size_t)take_number();
    schema.packing = (size_t)take_number();
    for (size_t i = 0; i < schema.entry_count; i++) {
        entries[i].flags = take_byte();
        entries[i].flags |= (uint64_t)take_byte() << 8;
        entries[i].type = take_type();
        entries[i].name = take_name();
        entries[i].detail = take_number();
        entries[i].offset = take_number();
    }
    return lapse_schema_copy(&catalog, &schema);
}

static struct nvtx_blob take_blob(bool takes_the_rest)
{
    uint64_t schema = take_type();
    size_t size = take_byte();
    if (takes_the_rest || size > (size_t)(input_end - input))
        size = (size_t)(input_end - input);
    void *data = size ? malloc(size) : NULL;
    if (data)
        memcpy(data, input, size);
    input += size;
    return (struct nvtx_blob){ schema, size, data };
}

static void check(const struct lapse_fields *fields)
{
    if (fields->count > LAPSE_MAX_FIELDS || (fields->message && strlen(fields->message) > LAPSE_MAX_TEXT_BYTES))
        abort();
    for (size_t i = 0; i < fields->count; i++) {
        const struct lapse_field *field = &fields->list[i];
        if (!*field->key || strlen(field->key) > LAPSE_MAX_KEY_BYTES || field->value.type == LAPSE_TYPE_NONE)
            abort();
        if (field->value.type == LAPSE_TYPE_STRING && strlen(field->value.as.string) < field->value.string_bytes)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct lapse_payload payload;
    input = data;
    input_end = data + size;
    for (size_t i = 0; i < SCHEMAS; i++)
        schemas[i] = take_schema();
    struct nvtx_blob blobs[BLOBS];
    for (size_t i = 0; i < BLOBS; i++)
        blobs[i] = take_blob(i == BLOBS - 1);

    lapse_payload_decode(&payload, &catalog, blobs, BLOBS);
    check(&payload.fields);

    for (size_t i = 0; i < BLOBS; i++)
        free((void *)blobs[i].data);
    for (size_t i = 0; i < SCHEMAS; i++) {
        free(schemas[i]);
        schemas[i] = NULL;
    }
    return 0;
}
