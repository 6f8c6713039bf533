/* Fuzzes the Perfetto importer. A file is known by its first packets, so sound ones go before the input. */
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t start[] = { 0x0A, 2, 0x50, 9, 0x0A, 2, 0x50, 9, 0x0A, 2, 0x50, 9 };
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(g_byte_array_append(bytes, start, sizeof start), data, (guint)size);
    read_as_a_trace(bytes->data, bytes->len);
    return 0;
}
