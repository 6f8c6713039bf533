/* A plug-in, built once for each NAME. */
#include <lapse/trace.h>

#ifndef NAME
#define NAME "plug-in"
#endif

__attribute__((visibility("default"))) void work(void)
{
    TRACE_SCOPE(NAME);
}
