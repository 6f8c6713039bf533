/* Notes the time of each longjmp, so that the calls that it leaves end then, rather than at the next hook. */
#undef _FORTIFY_SOURCE /* which would give these other names */

#include "runtime/functions/calls.h"
#include "runtime/os/library.h"

#include <dlfcn.h>

typedef void jump_function(void *place, int value);

/* It is found at load, since a signal handler may not call the loader; but a constructor may jump earlier still. */
#define WRAP_JUMP(name)                                                         \
    static jump_function *next_##name;                                          \
    __attribute__((constructor)) static void find_##name(void)                  \
    {                                                                           \
        next_##name = (jump_function *)lapse_os_library_find(RTLD_NEXT, #name); \
    }                                                                           \
    LAPSE_API void wrap_##name(void *place, int value) __asm__(#name);          \
    void wrap_##name(void *place, int value)                                    \
    {                                                                           \
        if (!next_##name)                                                       \
            find_##name();                                                      \
        lapse_jump_ticks = lapse_os_ticks();                                    \
        next_##name(place, value);                                              \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)
