/* The scopes that an export has open on one thread, by serial, so that it can give an end's position among them.
 * One that ends below the top leaves a hole, and takes logarithmic time. Zero-initialise it. */
#ifndef LAPSE_OUTPUT_EXPORT_OPEN_SCOPES_H
#define LAPSE_OUTPUT_EXPORT_OPEN_SCOPES_H

#include "tool/read/ranks.h"

#include <stdbool.h>

struct open_scopes {
    GArray *slots;
    struct ranks ranks; /* of the first slots: 1 for each that is no hole */
    uint32_t count;     /* without the holes */
};

/* `serial` is greater than any before it. */
void open_scopes_push(struct open_scopes *scopes, uint64_t serial);
/* Returns how many were above it. */
uint32_t open_scopes_remove(struct open_scopes *scopes, uint64_t serial);
void open_scopes_clear(struct open_scopes *scopes);

#endif
