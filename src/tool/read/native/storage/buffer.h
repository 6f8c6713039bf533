/* Bytes whose memory is used again and again. Zero-initialise one. */
#ifndef LAPSE_READ_NATIVE_STORAGE_BUFFER_H
#define LAPSE_READ_NATIVE_STORAGE_BUFFER_H

#include "format/decode.h"

#include <glib.h>

struct buffer {
    uint8_t *bytes;
    size_t length;
    size_t capacity;
};

/* Sets the length, and loses the content. */
static inline uint8_t *buffer_reset(struct buffer *buffer, size_t length)
{
    if (length >= buffer->capacity) {
        g_free(buffer->bytes);
        buffer->capacity = length + length / 64 + 1;
        buffer->bytes = g_malloc(buffer->capacity);
    }
    buffer->length = length;
    return buffer->bytes;
}

static inline struct lapse_cursor buffer_cursor(const struct buffer *buffer)
{
    return (struct lapse_cursor){ .at = buffer->bytes, .end = buffer->bytes + buffer->length };
}

static inline void buffer_clear(struct buffer *buffer)
{
    g_free(buffer->bytes);
    *buffer = (struct buffer){ 0 };
}

#endif
