/* How long a thread spends in the calls that begin and end its scopes, where readings are taken.
 *
 *     metered work|sleep MICROSECONDS SCOPES
 *
 * Each scope works or sleeps for that long, and the next begins at once. A call that takes over 100 µs has met a
 * turnover or lost its core, and is left out. So is one after work that lost its core. */
#include "measure.h"

#include <lapse/lapse.h>
#include <stdbool.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    enum { LONGEST_CALL_NS = 100000, LONGEST_OVERRUN_NS = 20000 };
    if (count != 4)
        return 2;
    bool sleeps = !strcmp(arguments[1], "sleep");
    double length_ns = strtod(arguments[2], NULL) * 1000, sum_ns = 0, kept = 0;
    lapse_push(LAPSE_GLOBAL, "scope");
    for (long left = strtol(arguments[3], NULL, 10); left > 0; left--) {
        double start_ns = now_ns();
        if (sleeps)
            usleep((useconds_t)(length_ns / 1000));
        while (now_ns() - start_ns < length_ns)
            continue;
        double before_ns = now_ns();
        lapse_pop(LAPSE_GLOBAL);
        lapse_push(LAPSE_GLOBAL, "scope");
        double taken_ns = now_ns() - before_ns;
        bool counts = taken_ns < LONGEST_CALL_NS && (sleeps || before_ns - start_ns < length_ns + LONGEST_OVERRUN_NS);
        sum_ns += counts ? taken_ns : 0;
        kept += counts;
    }
    lapse_pop(LAPSE_GLOBAL);
    printf("{\"ns\": %.3f}\n", sum_ns / kept);
    return 0;
}
