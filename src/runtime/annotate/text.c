#include "runtime/annotate/text.h"

const char *lapse_scratch_narrow(struct lapse_scratch *scratch, const wchar_t *wide)
{
    if (!wide)
        return NULL;
    /* The conversion stops unless the longest character would fit, and then adds a terminator. */
    size_t capacity = LAPSE_MAX_UTF8_BYTES + 1;
    for (const wchar_t *next = wide; *next; next++)
        capacity += (uint32_t)*next < 0x80 ? 1 : LAPSE_MAX_UTF8_BYTES;
    char *large = capacity > sizeof scratch->local ? lapse_scratch_reserve(scratch, capacity) : NULL;
    char *text = large ? large : scratch->local;
    lapse_utf8_from_wide(text, large ? capacity : sizeof scratch->local, wide);
    return text;
}
