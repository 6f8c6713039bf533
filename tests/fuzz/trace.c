/* Fuzzes the trace reader. Half of the inputs get sound checksums. */
#include "checksums.h"
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(data, size);
    if (size % 2 == 0)
        mend_checksums(copy, size);
    read_as_a_trace(copy, size);
    return 0;
}
