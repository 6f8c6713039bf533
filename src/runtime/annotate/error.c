/* Explains what the library's calls return. */
#include <lapse/attributes.h>

#if __STDC_HOSTED__
#include <string.h>
#endif

enum { MAX_ERRNO = 4095 };

const char *lapse_strerror(int error)
{
    switch (error) {
    case 0:
        return "no error";
    case LAPSE_ERROR_STRING_IN_GLOBAL_DOMAIN:
        return "a registered string was used in the global domain; use it in the domain that registered it";
    case LAPSE_ERROR_FOREIGN_STRING:
        return "a registered string belongs to another domain; register it in this one";
    case LAPSE_ERROR_FOREIGN_CATEGORY:
        return "a category belongs to another domain; register it in this one";
    case LAPSE_ERROR_LOCK_ORDER:
        return "a lock step is out of order; each thread goes acquire start, then failed or success, then releasing";
    case LAPSE_ERROR_BAD_HANDLE:
        return "a domain or lock has been destroyed, or was never created";
    case LAPSE_ERROR_BAD_ATTRIBUTE:
        return "an argument has a wrong size or an unknown type; fill it in with Lapse's macros";
    case LAPSE_ERROR_BAD_FILTER:
        return "a filter is a list such as db=debug,warn, and its levels are trace, debug, info, warn, error and off";
    case LAPSE_ERROR_TOO_MANY_LAYERS:
        return "a process has room for 16 span layers; let one layer do the work of several";
    case LAPSE_ERROR_NO_MEMORY:
        return "memory has run out";
    default:
        break;
    }
#if __STDC_HOSTED__
    if (error < 0 && error >= -MAX_ERRNO)
        return strerror(-error);
#endif
    return "not an error that Lapse returns";
}
