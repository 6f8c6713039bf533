/* Numbers with a unit, as people write them. */
#ifndef LAPSE_READ_QUANTITY_H
#define LAPSE_READ_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Returns what follows the number and any spaces, or NULL if `text` does not start with a finite one. */
const char *parse_quantity(const char *text, double *number);

/* Such as "1.5ms". It is never negative. */
bool parse_duration(const char *text, int64_t *result_ns);

#endif
