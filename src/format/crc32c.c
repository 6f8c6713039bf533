/* CRC-32C. A recording thread pays for this on every byte, so it uses the processor's instruction where there is one.
 */
#include "format/block.h"

#define POLYNOMIAL 0x82F63B78U
#define STEP(crc) (((crc) >> 1) ^ ((crc)&1 ? POLYNOMIAL : 0))
#define NIBBLE(bits) STEP(STEP(STEP(STEP(bits##U))))

static uint32_t by_table(uint32_t crc, const uint8_t *at, size_t count)
{
    static const uint32_t table[16] = {
        NIBBLE(0), NIBBLE(1), NIBBLE(2),  NIBBLE(3),  NIBBLE(4),  NIBBLE(5),  NIBBLE(6),  NIBBLE(7),
        NIBBLE(8), NIBBLE(9), NIBBLE(10), NIBBLE(11), NIBBLE(12), NIBBLE(13), NIBBLE(14), NIBBLE(15),
    };
    while (count--) {
        crc ^= *at++;
        crc = (crc >> 4) ^ table[crc & 15];
        crc = (crc >> 4) ^ table[crc & 15];
    }
    return crc;
}

#if defined(__x86_64__) && __STDC_HOSTED__
#define WITH_INSTRUCTION __attribute__((target("sse4.2")))
#define CRC_WORD(crc, word) __builtin_ia32_crc32di(crc, word)
static bool has_instruction(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("sse4.2");
}
#elif defined(__aarch64__) && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>
#ifdef __clang__
#define WITH_INSTRUCTION __attribute__((target("crc")))
#define CRC_WORD(crc, word) __builtin_arm_crc32cd((uint32_t)(crc), word)
#else
#define WITH_INSTRUCTION __attribute__((target("+crc")))
#define CRC_WORD(crc, word) __builtin_aarch64_crc32cx((uint32_t)(crc), word)
#endif
static bool has_instruction(void)
{
    return getauxval(AT_HWCAP) & HWCAP_CRC32;
}
#endif

#ifdef WITH_INSTRUCTION
enum { STRIPE_BYTES = 4096 };

/* x to the power of 8 * STRIPE_BYTES, modulo the polynomial, with its bits reversed as a CRC's are. */
#define STRIPE_POWER 0x35D73A62U

/* What `crc` becomes after a stripe of zeros. */
static uint32_t skip_stripe(uint32_t crc)
{
    uint32_t product = 0;
#pragma GCC unroll 32
    for (uint32_t power = STRIPE_POWER, bit = 0; bit < 32; bit++, power = STEP(power))
        product ^= (0 - (crc >> (31 - bit) & 1)) & power;
    return product;
}

static uint64_t word_at(const uint8_t *at)
{
    uint64_t word;
    __builtin_memcpy(&word, at, sizeof word);
    return word;
}

/* The instruction takes three cycles but can start on every one, so three stripes go side by side. */
WITH_INSTRUCTION static uint32_t by_instruction(uint32_t crc, const uint8_t *at, size_t count)
{
    const size_t stripe = STRIPE_BYTES;
    uint64_t first = crc;
    for (; count >= 3 * stripe; count -= 3 * stripe, at += 3 * stripe) {
        uint64_t second = 0;
        uint64_t third = 0;
        for (size_t i = 0; i < stripe; i += 8) {
            first = CRC_WORD(first, word_at(at + i));
            second = CRC_WORD(second, word_at(at + stripe + i));
            third = CRC_WORD(third, word_at(at + 2 * stripe + i));
        }
        first = skip_stripe(skip_stripe((uint32_t)first) ^ (uint32_t)second) ^ third;
    }
    for (; count >= 8; count -= 8, at += 8)
        first = CRC_WORD(first, word_at(at));
    return by_table((uint32_t)first, at, count);
}
#endif

uint32_t lapse_crc32c(uint32_t crc, const void *bytes, size_t count)
{
#ifdef WITH_INSTRUCTION
    if (has_instruction())
        return ~by_instruction(~crc, bytes, count);
#endif
    return ~by_table(~crc, bytes, count);
}
