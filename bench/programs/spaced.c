/* Scopes as real programs have them: long, and far apart.
 *
 *     spaced MICROSECONDS SCOPES
 *
 * Each scope lasts that long, and begins that long after the last. All lie in a scope called "capture". Each begin and
 * end is timed between fences, and so is nothing, whose time is taken off. The slowest 5% are left out, since
 * interrupts and turnovers fall there. As a control, a call that only reads the counter is timed in the same way. */
#include "measure.h"

#include <lapse/trace.h>

static inline uint64_t fenced_ticks(void)
{
#ifdef __aarch64__
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
    return ticks;
#else
    uint32_t low, high;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
#endif
}

__attribute__((noinline)) static void read_in_a_call(void)
{
    read_counter();
}

static void spin(uint64_t ticks)
{
    for (uint64_t start = fenced_ticks(); fenced_ticks() - start < ticks;)
        continue;
}

static double trimmed_mean(double *values, long count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    long kept = count - count / 20;
    double sum = 0;
    for (long i = 0; i < kept; i++)
        sum += values[i];
    return sum / (double)kept;
}

int main(int count, char **arguments)
{
    enum { MOST_SCOPES = 100000 };
    static double empty[MOST_SCOPES], begins[MOST_SCOPES], ends[MOST_SCOPES], bare[MOST_SCOPES];
    static void (*volatile control)(void) = read_in_a_call;
    long scopes = count == 3 ? strtol(arguments[2], NULL, 10) : 0;
    if (scopes < 1 || scopes > MOST_SCOPES)
        return 2;
    double start_ns = now_ns();
    uint64_t start_ticks = fenced_ticks();
    double floor_ns = time_floor();
    double ticks_per_ns = (double)(fenced_ticks() - start_ticks) / (now_ns() - start_ns);
    uint64_t gap = (uint64_t)(strtod(arguments[1], NULL) * 1000 * ticks_per_ns);

    TRACE_SCOPE("capture");
    for (long i = 0; i < scopes; i++) {
        uint64_t ticks[6];
        spin(gap);
        ticks[0] = fenced_ticks();
        ticks[1] = fenced_ticks();
        ticks[2] = fenced_ticks();
        {
            TRACE_SCOPE("scope");
            ticks[3] = fenced_ticks();
            spin(gap);
            ticks[4] = fenced_ticks();
        }
        ticks[5] = fenced_ticks();
        empty[i] = (double)(ticks[1] - ticks[0]);
        begins[i] = (double)(ticks[3] - ticks[2]);
        ends[i] = (double)(ticks[5] - ticks[4]);
    }
    for (long i = 0; i < scopes; i++) {
        spin(gap);
        uint64_t before = fenced_ticks();
        control();
        bare[i] = (double)(fenced_ticks() - before);
    }
    double control_ns = 2 * (trimmed_mean(bare, scopes) - trimmed_mean(empty, scopes)) / ticks_per_ns;
    floor_ns = (floor_ns + time_floor()) / 2;
    double ns =
        (trimmed_mean(begins, scopes) + trimmed_mean(ends, scopes) - 2 * trimmed_mean(empty, scopes)) / ticks_per_ns;
    printf("{\"floor_ns\": %.3f, \"ns\": %.3f, \"ratio\": %.4f, \"control\": %.4f}\n", floor_ns, ns, ns / floor_ns,
           control_ns / floor_ns);
    return 0;
}
