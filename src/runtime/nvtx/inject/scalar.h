/* The payload extension's predefined types: how each lies in memory, and the value that it holds. */
#ifndef LAPSE_NVTX_INJECT_SCALAR_H
#define LAPSE_NVTX_INJECT_SCALAR_H

#include <lapse/base.h>

enum lapse_scalar_form {
    LAPSE_SCALAR_SIGNED = 1,
    LAPSE_SCALAR_UNSIGNED,
    LAPSE_SCALAR_FLOAT, /* IEEE 754, of the type's size */
    LAPSE_SCALAR_BFLOAT,
    LAPSE_SCALAR_LONG_DOUBLE,
    LAPSE_SCALAR_BYTE,
    LAPSE_SCALAR_TEXT, /* the size is that of one code unit */
};

struct lapse_scalar {
    uint8_t form;
    uint8_t bytes;
    uint8_t alignment;
};

/* NULL unless `type` is an `enum nvtx_type` that an entry may have. */
const struct lapse_scalar *lapse_scalar_of(uint64_t type);

/* An unsigned number of up to 8 bytes. `at` need not be aligned. */
uint64_t lapse_scalar_bits(const void *at, size_t bytes);

/* Narrower types widen to 32 bits. Those of 128 bits become the nearest double. */
struct lapse_value lapse_scalar_read(const struct lapse_scalar *scalar, const void *at);

#endif
