/* What TRACE_SCOPE(NAME) compiles to, in the namespace NAMESPACE. Unlike C++ on OpenUSD's headers, it can be unloaded.
 */
#include <stdint.h>

#define SYMBOL(name) __asm__("_ZN" NAMESPACE "14TraceCollector" name)

extern int is_enabled SYMBOL("10_isEnabledE");
void scope(const void *key, uint64_t start, uint64_t end) SYMBOL("5ScopeERKNS_8TraceKeyEmm");

int run(void)
{
    static const char *const key[3] = { 0, 0, NAME };
    const void *pointer = key;
    uint64_t start = __builtin_ia32_rdtsc();
    if (is_enabled)
        scope(&pointer, start, __builtin_ia32_rdtsc());
    return 0;
}
