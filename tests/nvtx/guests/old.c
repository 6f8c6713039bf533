/* Calls the libnvToolsExt.so.1 that its argument names, as programs from before NVTX 3 do, and has NVTX 3 of its own.
 */
#include "guest.h"

#include <dlfcn.h>

#define OLD(function) ((__typeof__(&(function)))find(#function))

static void *library;

static void *find(const char *name)
{
    void *function = dlsym(library, name);
    CHECK(function);
    return function;
}

int main(int argc, char **argv)
{
    library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    CHECK(library);
    nvtxDomainHandle_t domain = OLD(nvtxDomainCreateA)("shared");
    for (int i = 0; i < 10; i++) {
        CHECK(OLD(nvtxDomainRangePushEx)(domain, EVENT(NARROW("old"))) == 0);
        CHECK(nvtxDomainRangePushEx(nvtxDomainCreateA("shared"), EVENT(NARROW("new"))) == 1);
        nvtxDomainRangePop(domain);
        OLD(nvtxDomainRangePop)(domain);
        OLD(nvtxRangeEnd)(OLD(nvtxRangeStartW)(L"range"));
    }
    dlclose(library);
    nvtxMarkA("outlived");
    return 0;
}
