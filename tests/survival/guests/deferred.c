/* Adds to a counter after the fact, as the injection library does for an NVTX sample that has a time stamp. */
#include "runtime/record/events.h"

#include <lapse/recording.h>

int main(void)
{
    lapse_record_resolve();
    struct lapse_event counter = { .label = lapse_record_label(0, "bytes", 5, NULL, 0, 0) };
    for (int i = 0; i < 10000; i++)
        lapse_record_deferred_sample(&counter, lapse_now(), 1, true);
    return 0;
}
