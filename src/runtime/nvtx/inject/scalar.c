/* Reads the payload extension's predefined types. The program shares our process, so C's types have our sizes. */
#include "runtime/nvtx/inject/scalar.h"

#include "format/compiler.h"
#include "runtime/nvtx/abi_payload.h"

#include <limits.h>
#include <string.h>

#define AS(form, type)                                    \
    {                                                     \
        LAPSE_SCALAR_##form, sizeof(type), _Alignof(type) \
    }
#define OF_16_BYTES(form)           \
    {                               \
        LAPSE_SCALAR_##form, 16, 16 \
    }

static const struct lapse_scalar scalars[] = {
    [NVTX_ABI_TYPE_CHAR] = { CHAR_MIN < 0 ? LAPSE_SCALAR_SIGNED : LAPSE_SCALAR_UNSIGNED, 1, 1 },
    [NVTX_ABI_TYPE_UCHAR] = AS(UNSIGNED, char),
    [NVTX_ABI_TYPE_SHORT] = AS(SIGNED, short),
    [NVTX_ABI_TYPE_USHORT] = AS(UNSIGNED, short),
    [NVTX_ABI_TYPE_INT] = AS(SIGNED, int),
    [NVTX_ABI_TYPE_UINT] = AS(UNSIGNED, int),
    [NVTX_ABI_TYPE_LONG] = AS(SIGNED, long),
    [NVTX_ABI_TYPE_ULONG] = AS(UNSIGNED, long),
    [NVTX_ABI_TYPE_LONGLONG] = AS(SIGNED, long long),
    [NVTX_ABI_TYPE_ULONGLONG] = AS(UNSIGNED, long long),
    [NVTX_ABI_TYPE_INT8] = AS(SIGNED, int8_t),
    [NVTX_ABI_TYPE_UINT8] = AS(UNSIGNED, uint8_t),
    [NVTX_ABI_TYPE_INT16] = AS(SIGNED, int16_t),
    [NVTX_ABI_TYPE_UINT16] = AS(UNSIGNED, uint16_t),
    [NVTX_ABI_TYPE_INT32] = AS(SIGNED, int32_t),
    [NVTX_ABI_TYPE_UINT32] = AS(UNSIGNED, uint32_t),
    [NVTX_ABI_TYPE_INT64] = AS(SIGNED, int64_t),
    [NVTX_ABI_TYPE_UINT64] = AS(UNSIGNED, uint64_t),
    [NVTX_ABI_TYPE_FLOAT] = AS(FLOAT, float),
    [NVTX_ABI_TYPE_DOUBLE] = AS(FLOAT, double),
    [NVTX_ABI_TYPE_LONGDOUBLE] = AS(LONG_DOUBLE, long double),
    [NVTX_ABI_TYPE_SIZE] = AS(UNSIGNED, size_t),
    [NVTX_ABI_TYPE_ADDRESS] = AS(UNSIGNED, void *),
    [NVTX_ABI_TYPE_WCHAR] = AS(UNSIGNED, wchar_t),
    [NVTX_ABI_TYPE_CHAR8] = AS(UNSIGNED, uint8_t),
    [NVTX_ABI_TYPE_CHAR16] = AS(UNSIGNED, uint16_t),
    [NVTX_ABI_TYPE_CHAR32] = AS(UNSIGNED, uint32_t),
    [NVTX_ABI_TYPE_BYTE] = AS(BYTE, uint8_t),
    [NVTX_ABI_TYPE_INT128] = OF_16_BYTES(SIGNED),
    [NVTX_ABI_TYPE_UINT128] = OF_16_BYTES(UNSIGNED),
    [NVTX_ABI_TYPE_FLOAT16] = AS(FLOAT, uint16_t),
    [NVTX_ABI_TYPE_FLOAT32] = AS(FLOAT, float),
    [NVTX_ABI_TYPE_FLOAT64] = AS(FLOAT, double),
    [NVTX_ABI_TYPE_FLOAT128] = OF_16_BYTES(FLOAT),
    [NVTX_ABI_TYPE_BF16] = AS(BFLOAT, uint16_t),
    [NVTX_ABI_TYPE_TF32] = AS(FLOAT, float),
    [NVTX_ABI_TYPE_RANGE_ID] = AS(UNSIGNED, uint64_t),
    [NVTX_ABI_TYPE_CATEGORY] = AS(UNSIGNED, uint32_t),
    [NVTX_ABI_TYPE_COLOR] = AS(UNSIGNED, uint32_t),
    [NVTX_ABI_TYPE_SCOPE] = AS(UNSIGNED, uint64_t),
    [NVTX_ABI_TYPE_PID32] = AS(UNSIGNED, uint32_t),
    [NVTX_ABI_TYPE_PID64] = AS(UNSIGNED, uint64_t),
    [NVTX_ABI_TYPE_TID32] = AS(UNSIGNED, uint32_t),
    [NVTX_ABI_TYPE_TID64] = AS(UNSIGNED, uint64_t),
    [NVTX_ABI_TYPE_TEXT] = AS(TEXT, char),
    [NVTX_ABI_TYPE_TEXT8] = AS(TEXT, char),
    [NVTX_ABI_TYPE_TEXT16] = AS(TEXT, uint16_t),
    [NVTX_ABI_TYPE_TEXT32] = AS(TEXT, uint32_t),
    [NVTX_ABI_TYPE_REGISTERED] = AS(UNSIGNED, void *),
    [NVTX_ABI_TYPE_SELECTOR] = AS(UNSIGNED, int), /* NVTX gives it no size; this is that of a C enumeration */
};

const struct lapse_scalar *lapse_scalar_of(uint64_t type)
{
    return type < LAPSE_COUNT(scalars) && scalars[type].form ? &scalars[type] : NULL;
}

uint64_t lapse_scalar_bits(const void *at, size_t bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, at, bytes);
    return bits;
}

static struct lapse_value real(enum lapse_type type, double number)
{
    return (struct lapse_value){ .type = type, .as.f64 = number };
}

static struct lapse_value from_binary32(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return real(LAPSE_TYPE_F32, number);
}

static struct lapse_value from_binary64(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return real(LAPSE_TYPE_F64, number);
}

static struct lapse_value from_binary16(uint32_t bits)
{
    uint32_t sign = bits >> 15, exponent = bits >> 10 & 0x1F, fraction = bits & 0x3FF;
    if (exponent == 0)
        return real(LAPSE_TYPE_F32, (sign ? -0x1p-24 : 0x1p-24) * fraction);
    return from_binary32(sign << 31 | (exponent == 0x1F ? 0xFF : exponent - 15 + 127) << 23 | fraction << 13);
}

/* Cuts the fraction short. What is out of a double's range becomes zero or infinity. */
static struct lapse_value from_binary128(uint64_t high, uint64_t low)
{
    uint64_t sign = high >> 63 << 63, fraction = high << 16 >> 12 | low >> 60;
    int wide_exponent = (int)(high >> 48 & 0x7FFF), exponent = wide_exponent - 16383 + 1023;
    if (exponent <= 0)
        return from_binary64(sign);
    if (exponent >= 0x7FF)
        return from_binary64(sign | UINT64_C(0x7FF) << 52 | (wide_exponent == 0x7FFF ? fraction : 0));
    return from_binary64(sign | (uint64_t)exponent << 52 | fraction);
}

static struct lapse_value read_128(enum lapse_scalar_form form, const uint8_t *at)
{
    uint64_t low = lapse_scalar_bits(at, 8), high = lapse_scalar_bits(at + 8, 8);
    if (form == LAPSE_SCALAR_FLOAT)
        return from_binary128(high, low);
    if (form == LAPSE_SCALAR_SIGNED && high >> 63)
        return real(LAPSE_TYPE_F64, -((double)~high * 0x1p64 + (double)~low + 1));
    return real(LAPSE_TYPE_F64, (double)high * 0x1p64 + (double)low);
}

struct lapse_value lapse_scalar_read(const struct lapse_scalar *scalar, const void *at)
{
    if (scalar->form == LAPSE_SCALAR_LONG_DOUBLE) {
        long double number;
        memcpy(&number, at, sizeof number);
        return real(LAPSE_TYPE_F64, (double)number);
    }
    if (scalar->bytes == 16)
        return read_128(scalar->form, at);

    uint64_t bits = lapse_scalar_bits(at, scalar->bytes);
    bool is_wide = scalar->bytes == 8;
    switch (scalar->form) {
    case LAPSE_SCALAR_SIGNED: {
        unsigned unused = 64 - 8 * scalar->bytes;
        return (struct lapse_value){ .type = is_wide ? LAPSE_TYPE_I64 : LAPSE_TYPE_I32,
                                     .as.i64 = (int64_t)(bits << unused) >> unused };
    }
    case LAPSE_SCALAR_FLOAT:
        if (is_wide)
            return from_binary64(bits);
        return scalar->bytes == 2 ? from_binary16((uint32_t)bits) : from_binary32((uint32_t)bits);
    case LAPSE_SCALAR_BFLOAT:
        return from_binary32((uint32_t)bits << 16);
    default:
        return (struct lapse_value){ .type = is_wide ? LAPSE_TYPE_U64 : LAPSE_TYPE_U32, .as.u64 = bits };
    }
}
