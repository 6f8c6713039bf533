/* Keeps registered schemas for the life of the process, and joins the decoder to the recorder. */
#include "runtime/nvtx/inject/catalog.h"

#include "runtime/nvtx/inject/scalar.h"
#include "runtime/os/memory.h"

static struct lapse_index schemas;
static _Atomic uint32_t issued_ids;

static const struct lapse_schema *find_schema(uint32_t domain, uint64_t id)
{
    return lapse_index_find(&schemas, domain, id);
}

static const char *find_string(nvtx_string handle)
{
    uint32_t domain;
    lapse_label label = lapse_inject_string(handle, &domain);
    return label ? lapse_record_label_name(label) : NULL;
}

static struct lapse_catalog catalog_of(struct lapse_place place)
{
    return (struct lapse_catalog){ place.domain, find_schema, find_string, lapse_os_keep, .trusts_pointers = true };
}

uint64_t lapse_inject_id(uint64_t chosen)
{
    bool is_allowed = chosen >= NVTX_ABI_FIRST_CHOSEN_ID && chosen < NVTX_ABI_FIRST_ISSUED_ID;
    return is_allowed ? chosen : NVTX_ABI_FIRST_ISSUED_ID + issued_ids++;
}

static uint64_t keep(uint32_t domain, uint64_t id, const struct lapse_schema *copy)
{
    if (copy && lapse_index_add(&schemas, domain, id, copy))
        return id;
    lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
    return 0;
}

uint64_t lapse_inject_register_schema(nvtx_domain domain, const struct nvtx_schema *schema)
{
    struct lapse_catalog catalog = catalog_of(lapse_inject_place(domain));
    uint64_t id = lapse_inject_id(schema && schema->valid & NVTX_ABI_SCHEMA_HAS_ID ? schema->id : 0);
    if (find_schema(catalog.domain, id))
        return id;
    return keep(catalog.domain, id, schema ? lapse_schema_copy(&catalog, schema) : NULL);
}

uint64_t lapse_inject_register_enumeration(nvtx_domain domain, const struct nvtx_enumeration *enumeration)
{
    struct lapse_catalog catalog = catalog_of(lapse_inject_place(domain));
    uint64_t id = lapse_inject_id(enumeration && enumeration->valid & NVTX_ABI_ENUM_HAS_ID ? enumeration->id : 0);
    if (find_schema(catalog.domain, id))
        return id;
    return keep(catalog.domain, id, enumeration ? lapse_schema_copy_enumeration(&catalog, enumeration) : NULL);
}

size_t lapse_inject_size_of(struct lapse_place place, uint64_t type)
{
    const struct lapse_scalar *scalar = lapse_scalar_of(type);
    const struct lapse_schema *schema = find_schema(place.domain, type);
    return scalar ? scalar->bytes : schema ? schema->size : 0;
}

const struct lapse_fields *lapse_inject_decode(struct lapse_place place, const struct nvtx_blob *blobs, size_t count,
                                               struct lapse_scratch **scratch)
{
    if (!lapse_scratch_borrow(scratch))
        return NULL;
    struct lapse_payload *payload = &(*scratch)->payload;
    struct lapse_catalog catalog = catalog_of(place);
    lapse_payload_decode(payload, &catalog, blobs, count);
    if (payload->is_bad)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_PAYLOAD);
    if (payload->fields.is_cut)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return &payload->fields;
}
