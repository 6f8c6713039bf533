/* Calls that have the compiler's hooks, in a program that is not linked with Lapse. This file has none itself. */
#include "hooked.h"
#include "measure.h"

int main(int count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "hooked_call", hooked_call },
        { "hooked_inlined", hooked_inlined },
        { "hooked_callback", hooked_callback },
        { NULL, NULL },
    };
    return measure(cases, count, arguments);
}
