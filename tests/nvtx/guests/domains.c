/* Each pair of arguments is a domain, or "" for the global one, and the name of a range to push and pop in it. */
#include "guest.h"

int main(int count, char **words)
{
    for (int i = 1; i + 1 < count; i += 2) {
        nvtxDomainHandle_t domain = *words[i] ? nvtxDomainCreateA(words[i]) : NULL;
        nvtxDomainRangePushEx(domain, EVENT(NARROW(words[i + 1])));
        nvtxDomainRangePop(domain);
    }
    return 0;
}
