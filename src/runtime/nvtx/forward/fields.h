/* Packs fields as a blob of NVTX's payload extension, under a schema that is registered once for each list of keys
 * and types. */
#ifndef LAPSE_NVTX_FORWARD_FIELDS_H
#define LAPSE_NVTX_FORWARD_FIELDS_H

#include "runtime/nvtx/forward/tool.h"
#include "runtime/support/scratch.h"

/* Returns false if there is no valid field, or the tool has no such extension. The blob's data lies in `scratch`. */
bool lapse_fields_pack(struct nvtx_blob *blob, struct lapse_domain *domain, const struct lapse_field *fields,
                       size_t count, struct lapse_scratch *scratch);

/* Fills in `number` with its type kept, and returns its `enum nvtx_payload_tag`, which is 0 if it is no number. */
int32_t lapse_number_fill(union nvtx_payload *number, const struct lapse_value *value);

#endif
