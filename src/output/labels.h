/* What people read in place of the model's ids. The text is raw, for a table or an escaping function to take. */
#ifndef LAPSE_OUTPUT_LABELS_H
#define LAPSE_OUTPUT_LABELS_H

#include "read/event.h"

/* "domain/name", or the name alone in the global domain. */
void append_name(GString *out, const struct model *model, uint32_t name);

/* "file:line", or nothing if the label has no call site. */
void append_site(GString *out, const struct model *model, uint32_t label);

/* Such as "server (pid 12)", with the rank if it has one and the host if the trace has several. */
void append_process(GString *out, const struct model *model, uint32_t process);

/* Such as "worker (tid 14)" or "main (tid 12)", after its process if the trace has several. */
void append_thread(GString *out, const struct model *model, uint32_t thread);

/* Such as "rows=42 table=users". */
void append_fields(GString *out, const struct attributes *attributes);

/* The fields as a JSON object. The values of a repeated key form an array. `attributes` may be NULL. */
void append_json_fields(GString *out, const struct attributes *attributes);

#endif
