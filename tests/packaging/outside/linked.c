/* A user's program that links Lapse. */
#include <lapse/trace.h>

int main(void)
{
    TRACE_FUNCTION();
    for (int i = 0; i < 3; i++) {
        TRACE_SCOPE("step");
    }
    return 0;
}
