/* Puts the checksums of a trace's blocks right, since they would turn nearly every change away. */
#ifndef LAPSE_TESTS_FUZZ_CHECKSUMS_H
#define LAPSE_TESTS_FUZZ_CHECKSUMS_H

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

#endif
