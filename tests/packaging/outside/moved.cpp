// Written for OpenUSD.
#include <pxr/base/trace/trace.h>

int main()
{
    TRACE_FUNCTION();
    for (int i = 0; i < 3; i++) {
        TRACE_SCOPE("step");
    }
}
