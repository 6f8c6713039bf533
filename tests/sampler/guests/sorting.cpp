// Spins beneath libc's qsort(), beneath libstdc++'s start of a thread.
#include "spin.h"

#include <cstdlib>
#include <thread>

namespace geometry
{
template <typename Number> struct Order {
    __attribute__((noinline)) static int compare(const void *, const void *)
    {
        spin(100);
        return 0;
    }
};
} // namespace geometry

int main()
{
    std::thread([] {
        int numbers[] = { 2, 1 };
        std::qsort(numbers, 2, sizeof *numbers, geometry::Order<int>::compare);
    }).join();
}
