/* What Lapse and the compiler need of a C library. Firmware that links one, such as newlib, does without this file. */
#include <stddef.h>

void *memmove(void *to, const void *from, size_t count)
{
    char *out = to;
    const char *in = from;
    if (out < in) {
        while (count--)
            *out++ = *in++;
    } else {
        while (count--)
            out[count] = in[count];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t count)
{
    return memmove(to, from, count);
}

void *memset(void *to, int byte, size_t count)
{
    for (char *out = to; count--; out++)
        *out = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t count)
{
    for (const unsigned char *a = left, *b = right; count--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

size_t strlen(const char *text)
{
    size_t bytes = 0;
    while (text[bytes])
        bytes++;
    return bytes;
}
