/* A program for the regression gate to judge. Each frame waits for memory, sorts and computes.
 *
 *     gated FRAMES EXTRA_PERCENT
 *
 * EXTRA_PERCENT, a multiple of 5, gives every call of "sort" that much more work. */
#include <lapse/trace.h>

#include <stdlib.h>

enum { TABLE = 1 << 20, LOOKUPS = 400, KEYS = 64, SORTS = 20, HASHES = 30000 };

static uint32_t table[TABLE];
static volatile uint32_t state = 1;

static uint32_t next(uint32_t value)
{
    return value * 1664525 + 1013904223;
}

static int by_key(const void *a, const void *b)
{
    return (int)(*(const uint32_t *)a >> 1) - (int)(*(const uint32_t *)b >> 1);
}

static void look_up(void)
{
    TRACE_FUNCTION();
    for (int i = 0; i < LOOKUPS; i++)
        state = next(state + table[state >> 12]++);
}

static void sort(long rounds)
{
    TRACE_FUNCTION();
    for (uint32_t keys[KEYS]; rounds > 0; rounds--) {
        for (int i = 0; i < KEYS; i++)
            keys[i] = state = next(state);
        qsort(keys, KEYS, sizeof *keys, by_key);
    }
}

static void hash(void)
{
    TRACE_FUNCTION();
    for (int i = 0; i < HASHES; i++)
        state = next(state);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    long rounds = SORTS * (100 + strtol(arguments[2], NULL, 10)) / 100;
    for (long frames = strtol(arguments[1], NULL, 10); frames > 0; frames--) {
        TRACE_SCOPE("frame");
        look_up();
        sort(rounds);
        hash();
    }
    return 0;
}
