/* Works in three functions, one after another, with a scope or a pause around the second. */
#include "scenario.h"

#include <lapse/recording.h>
#include <lapse/trace.h>

#include <time.h>

static volatile unsigned sink;

/* For 60 ms of CPU time, which is several samples at any rate. */
static inline __attribute__((always_inline)) void work(unsigned step)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC * 6 / 100;)
        for (int i = 0; i < 100000; i++)
            sink += step;
}

static __attribute__((noinline)) void before(void)
{
    work(1);
}

static __attribute__((noinline)) void during(void)
{
    work(2);
}

static __attribute__((noinline)) void after(void)
{
    work(3);
}

SCENARIO(plain)
{
    before();
    {
        TRACE_SCOPE("middle");
        during();
    }
    after();
}

/* Far more samples follow the scope than a small ring holds. */
SCENARIO(trailing)
{
    {
        TRACE_SCOPE("middle");
        during();
    }
    for (int i = 0; i < 20; i++)
        after();
}

SCENARIO(paused)
{
    before();
    lapse_recording_disable();
    during();
    lapse_recording_enable();
    after();
}
