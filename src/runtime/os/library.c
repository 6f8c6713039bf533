/* Shared libraries, through the dynamic loader. */
#include "runtime/os/library.h"

#include <dlfcn.h>
#include <pthread.h>

void *lapse_os_library_find(void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);
    if (!address)
        dlerror(); /* or the program's next dlerror() would report our failure */
    return address;
}

void *lapse_os_library_open(const char *path, const char *symbol, const char **error)
{
    /* Naming dlopen() would make the linker warn of it in every fully static program. */
    void *(*load)(const char *, int) = (void *(*)(const char *, int))lapse_os_library_find(RTLD_DEFAULT, "dlopen");
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    void *library = load ? load(path, RTLD_LAZY) : NULL;
    pthread_setcancelstate(cancel_state, NULL);
    if (library && dlsym(library, symbol))
        return library;
    *error = load ? dlerror() : "a fully static program can't load it";
    return NULL;
}
