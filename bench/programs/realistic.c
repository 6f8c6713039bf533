/* What a tight loop hides: 400 call sites, with real work and cache misses between the events.
 *
 *     realistic BATCHES [alternate]
 *
 * Each batch looks up and sorts keys at every site. With "alternate" it records every other group of batches, and
 * prints the slowdown. */
#include <lapse/trace.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE = 1 << 20, KEYS = 48, SORT_ROUNDS = 2, MOST_PAIRS = 1000 };
enum { GROUP = 100 }; /* of batches: long enough to pay its share of the writing */

static uint32_t table[TABLE];
static uint32_t keys[KEYS];
static uint32_t state = 1;

static int compare(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void look_up(void)
{
    for (size_t i = 0; i < KEYS; i++) {
        state = state * 1664525 + 1013904223;
        keys[i] = table[state >> 12] += state;
    }
}

static void sort(void)
{
    TRACE_FUNCTION();
    for (long round = 0; round < SORT_ROUNDS; round++) {
        uint32_t sorted[KEYS / 4];
        memcpy(sorted, keys + round % 4 * (KEYS / 4), sizeof sorted);
        qsort(sorted, KEYS / 4, sizeof *sorted, compare);
        state += sorted[0];
    }
}

#define SITE(name)         \
    {                      \
        TRACE_SCOPE(name); \
        look_up();         \
        sort();            \
    }
#define FOUR(site, name) site(name "a") site(name "b") site(name "c") site(name "d")
#define FIVE(site, name) site(name "1") site(name "2") site(name "3") site(name "4") site(name "5")
#define SITES_5(name) FIVE(SITE, name)
#define SITES_20(name) FOUR(SITES_5, name)
#define SITES_80(name) SITES_20(name "w") SITES_20(name "x") SITES_20(name "y") SITES_20(name "z")

static void batch(void)
{
    TRACE_FUNCTION();
    SITES_80("parse ") SITES_80("plan ") SITES_80("scan ") SITES_80("join ") SITES_80("send ")
}

static uint32_t time_group_us(void)
{
    uint64_t start_ns = lapse_now();
    for (int i = 0; i < GROUP; i++)
        batch();
    return (uint32_t)((lapse_now() - start_ns) / 1000);
}

static uint32_t median(uint32_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

/* The two groups of a pair are close in time, so whatever else slows the machine slows both. */
static void alternate(size_t pairs)
{
    static uint32_t paused_us[MOST_PAIRS], per_million[MOST_PAIRS];
    pairs = pairs < MOST_PAIRS ? pairs : MOST_PAIRS;
    for (size_t pair = 0; pair < pairs; pair++) {
        lapse_recording_disable();
        paused_us[pair] = time_group_us();
        lapse_recording_enable();
        per_million[pair] = (uint32_t)(1e6 * time_group_us() / paused_us[pair]);
    }
    printf("{\"batch_ns\": %.0f, \"slowdown\": %.4f}\n", 1000.0 * median(paused_us, pairs) / GROUP,
           median(per_million, pairs) / 1e6 - 1);
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    size_t batches = strtoul(arguments[1], NULL, 10);
    if (count > 2 && strcmp(arguments[2], "alternate") == 0) {
        alternate(batches / GROUP / 2);
        return 0;
    }
    while (batches--)
        batch();
    return 0;
}
