/* Built twice, with two names for WORK. */
#include "spin.h"

SPINNER(WORK)

__attribute__((visibility("default"))) void run(long ms)
{
    WORK(ms);
    STAY();
}
