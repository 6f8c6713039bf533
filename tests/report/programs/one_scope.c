#include <lapse/trace.h>

int main(void)
{
    TRACE_SCOPE("kneading");
}
