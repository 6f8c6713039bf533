/* Wide text as UTF-8, which is how a trace holds it. wcstombs() would depend on the program's locale. */
#ifndef LAPSE_FORMAT_UTF8_H
#define LAPSE_FORMAT_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum { LAPSE_MAX_UTF8_BYTES = 4 };

/* Writes one character, or U+FFFD if `code` is not one, and returns the byte after it. */
static inline char *lapse_utf8_put(char *out, uint32_t code)
{
    if (code < 0x80) {
        *out = (char)code;
        return out + 1;
    }
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        code = 0xFFFD;
    unsigned trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(0xFF80U >> trailing | code >> 6 * trailing);
    while (trailing--)
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3F));
    return out;
}

/* Converts whole characters while there is room for another, terminates `out`, and returns its length. NULL is empty.
 */
static inline size_t lapse_utf8_from_wide(char *out, size_t capacity, const wchar_t *wide)
{
    char *at = out;
    for (; wide && *wide && (size_t)(at - out) + LAPSE_MAX_UTF8_BYTES < capacity; wide++)
        at = lapse_utf8_put(at, (uint32_t)*wide);
    *at = '\0';
    return (size_t)(at - out);
}

#endif
