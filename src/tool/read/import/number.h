/* The numbers of Trace Event JSON, read exactly and in any locale. No text here need be terminated. */
#ifndef LAPSE_READ_IMPORT_NUMBER_H
#define LAPSE_READ_IMPORT_NUMBER_H

#include <lapse/base.h>

/* Decimal microseconds, to the nearest nanosecond. Returns false if it is no number, or does not fit. */
bool parse_microseconds(const char *text, size_t bytes, int64_t *result_ns);

/* An I64 or a U64 if it is whole and fits, else an F64, which may be a NaN or infinite. Type NONE if it is no number.
 */
struct lapse_value parse_number(const char *text, size_t bytes);

/* A number, or a string that holds one. */
bool value_as_real(const struct lapse_value *value, double *result);

#endif
