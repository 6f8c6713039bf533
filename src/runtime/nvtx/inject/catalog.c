/* Keeps registered schemas for the life of the process, and joins the decoder to the recorder. */
#include "runtime/nvtx/inject/catalog.h"

#include "runtime/nvtx/inject/scalar.h"
#include "runtime/os/memory.h"
#include "runtime/support/trie.h"

struct registered_schema {
    struct lapse_trie_node node; /* keyed by id and domain */
    const struct lapse_schema *schema;
};

static struct lapse_trie schemas;
static _Atomic uint32_t issued_ids;

static const struct lapse_schema *find_schema(uint32_t domain, uint64_t id)
{
    const struct registered_schema *found = lapse_trie_find(&schemas, id, &domain, sizeof domain);
    return found ? found->schema : NULL;
}

static const char *find_string(nvtx_string handle)
{
    const struct lapse_string_slot *string = lapse_inject_string(handle);
    return string ? lapse_record_label_name(string->label) : NULL;
}

static struct lapse_catalog catalog_of(struct lapse_event_domain target)
{
    return (struct lapse_catalog){ target.id, find_schema, find_string, lapse_os_keep, .trusts_pointers = true };
}

uint64_t lapse_inject_id(uint64_t chosen)
{
    bool is_allowed = chosen >= NVTX_ABI_FIRST_CHOSEN_ID && chosen < NVTX_ABI_FIRST_ISSUED_ID;
    return is_allowed ? chosen : NVTX_ABI_FIRST_ISSUED_ID + issued_ids++;
}

static uint64_t keep(uint32_t domain, uint64_t id, const struct lapse_schema *copy)
{
    struct registered_schema entry = { .schema = copy };
    if (copy && copy->has_unsupported)
        lapse_record_mistake(LAPSE_MISTAKE_UNSUPPORTED);
    if (copy && lapse_trie_add(&schemas, id, &domain, sizeof domain, &entry, sizeof entry))
        return id;
    lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
    return 0;
}

uint64_t lapse_inject_register_schema(nvtx_domain domain, const struct nvtx_schema *schema)
{
    struct lapse_catalog catalog = catalog_of(lapse_inject_domain(domain));
    uint64_t id = lapse_inject_id(schema && schema->valid & NVTX_ABI_SCHEMA_HAS_ID ? schema->id : 0);
    if (find_schema(catalog.domain, id))
        return id;
    return keep(catalog.domain, id, schema ? lapse_schema_copy(&catalog, schema) : NULL);
}

uint64_t lapse_inject_register_enumeration(nvtx_domain domain, const struct nvtx_enumeration *enumeration)
{
    struct lapse_catalog catalog = catalog_of(lapse_inject_domain(domain));
    uint64_t id = lapse_inject_id(enumeration && enumeration->valid & NVTX_ABI_ENUM_HAS_ID ? enumeration->id : 0);
    if (find_schema(catalog.domain, id))
        return id;
    return keep(catalog.domain, id, enumeration ? lapse_schema_copy_enumeration(&catalog, enumeration) : NULL);
}

size_t lapse_inject_size_of(struct lapse_event_domain target, uint64_t type)
{
    const struct lapse_scalar *scalar = lapse_scalar_of(type);
    const struct lapse_schema *schema = find_schema(target.id, type);
    return scalar ? scalar->bytes : schema ? schema->size : 0;
}

uint32_t lapse_inject_event_kind(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count)
{
    while (count--) {
        const struct lapse_schema *schema = find_schema(target.id, blobs[count].schema);
        if (schema && schema->event_kind)
            return schema->event_kind;
    }
    return 0;
}

struct lapse_payload *lapse_inject_decode(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count,
                                          struct lapse_scratch *scratch)
{
    struct lapse_payload *payload = lapse_scratch_reserve(scratch, sizeof *payload);
    if (!payload) {
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
        return NULL;
    }
    struct lapse_catalog catalog = catalog_of(target);
    lapse_payload_decode(payload, &catalog, blobs, count);
    if (payload->is_bad)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
    if (payload->fields.is_cut)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return payload;
}
