/* Fuzzes the JSON importer. */
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_a_trace(data, size);
    return 0;
}
