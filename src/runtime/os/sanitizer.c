/* ThreadSanitizer's runtime defines these functions. In any other program the weak references are NULL. */
#include "runtime/os/sanitizer.h"

#ifdef __SANITIZE_THREAD__
#define IS_WANTED(function) 0
#else
#define IS_WANTED(function) (function)
#endif

__attribute__((weak)) void AnnotateBenignRaceSized(const char *file, int line, const volatile void *start, size_t bytes,
                                                   const char *description);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

void lapse_os_tsan_ignore_memory(const void *start, size_t bytes)
{
    if (IS_WANTED(AnnotateBenignRaceSized))
        AnnotateBenignRaceSized("", 0, start, bytes, "Lapse's own memory");
}

/* ThreadSanitizer ignores reads as well. */
void lapse_os_tsan_ignore_begin(void)
{
    if (IS_WANTED(AnnotateIgnoreWritesBegin))
        AnnotateIgnoreWritesBegin("", 0);
}

void lapse_os_tsan_ignore_end(void)
{
    if (IS_WANTED(AnnotateIgnoreWritesEnd))
        AnnotateIgnoreWritesEnd("", 0);
}
