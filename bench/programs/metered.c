/* How long a thread spends in the calls that begin and end its scopes, where readings are taken.
 *
 *     metered work|sleep MICROSECONDS SCOPES
 *
 * Each scope works or sleeps for that long, and the next begins at once. A call that takes over 50 µs has met a
 * turnover or lost its core, and is left out. */
#include "measure.h"

#include <lapse/lapse.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    enum { LONGEST_CALL_NS = 50000 };
    if (count != 4)
        return 2;
    bool sleeps = !strcmp(arguments[1], "sleep");
    double length_ns = strtod(arguments[2], NULL) * 1000, sum_ns = 0, kept = 0;
    lapse_push(LAPSE_GLOBAL, "scope");
    for (long left = strtol(arguments[3], NULL, 10); left > 0; left--) {
        if (sleeps)
            usleep((useconds_t)(length_ns / 1000));
        for (double start_ns = now_ns(); !sleeps && now_ns() - start_ns < length_ns;)
            continue;
        double before_ns = now_ns();
        lapse_pop(LAPSE_GLOBAL);
        lapse_push(LAPSE_GLOBAL, "scope");
        double taken_ns = now_ns() - before_ns;
        sum_ns += taken_ns < LONGEST_CALL_NS ? taken_ns : 0;
        kept += taken_ns < LONGEST_CALL_NS;
    }
    lapse_pop(LAPSE_GLOBAL);
    printf("{\"ns\": %.3f}\n", sum_ns / kept);
    return 0;
}
