/* Fuzzes the trace reader. Checksums would turn nearly every change away, so they are put right in half of the inputs.
 */
#include "reading.h"

#include "format/block.h"
#include "tool/read/native/storage/load.h"

#include <string.h>

static void mend_checksums(uint8_t *bytes, size_t count)
{
    struct lapse_block header;
    for (size_t at = 0; at + sizeof header <= count; at++) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.magic != LAPSE_BLOCK_MAGIC)
            continue;
        if (block_stored_bytes(&header) <= count - at - sizeof header)
            header.body_crc = lapse_block_body_crc(&header, bytes + at + sizeof header, block_stored_bytes(&header));
        header.header_crc = lapse_block_header_crc(&header);
        memcpy(bytes + at, &header, sizeof header);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(data, size);
    if (size % 2 == 0)
        mend_checksums(copy, size);
    read_as_a_trace(copy, size);
    return 0;
}
