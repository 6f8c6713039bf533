/* What a tight loop hides: 400 call sites, with real work and cache misses between the events.
 *
 *     realistic BATCHES [EXTRA_PERCENT]
 *
 * Each batch looks up and sorts keys at every site. The program prints its median time for a
 * batch in seconds. EXTRA_PERCENT makes the scope "sort" that much slower, for the regression gate to find. */
#include <lapse/trace.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE = 1 << 20, KEYS = 48, SORT_ROUNDS = 2 };

static uint32_t table[TABLE];
static uint32_t keys[KEYS];
static uint32_t state = 1;
static long extra_percent;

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
    for (long round = 0; round < SORT_ROUNDS * (100 + extra_percent) / 100; round++) {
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

int main(int count, char **arguments)
{
    enum { GROUP = 100 }; /* of batches: long enough to pay its share of the writing */
    size_t groups = count > 1 ? strtoul(arguments[1], NULL, 10) / GROUP : 0;
    extra_percent = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    uint32_t *times_us = calloc(groups + 1, sizeof *times_us);
    for (size_t group = 0; group < groups; group++) {
        uint64_t start_ns = lapse_now();
        for (int i = 0; i < GROUP; i++)
            batch();
        times_us[group] = (uint32_t)((lapse_now() - start_ns) / 1000);
    }
    qsort(times_us, groups, sizeof *times_us, compare);
    uint32_t median_us = times_us[groups / 2];
    printf("%.9f\n", median_us / 1e6 / GROUP);
    free(times_us);
    return 0;
}
