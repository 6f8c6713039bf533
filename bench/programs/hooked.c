#include "hooked.h"

__attribute__((noinline)) static void leaf(void)
{
    __asm__ volatile("");
}

__attribute__((always_inline)) static inline void inlined_leaf(void)
{
    __asm__ volatile("");
}

__attribute__((noinline, no_instrument_function)) static void relay(long iterations)
{
    for (long i = 0; i < iterations; i++)
        leaf();
    __asm__ volatile("");
}

void hooked_call(long iterations)
{
    for (long i = 0; i < iterations; i++)
        leaf();
}

void hooked_inlined(long iterations)
{
    for (long i = 0; i < iterations; i++)
        inlined_leaf();
}

void hooked_callback(long iterations)
{
    relay(iterations);
}
