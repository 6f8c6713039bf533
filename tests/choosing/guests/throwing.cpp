/* Exceptions, inlined functions and annotations, for --functions. It links Lapse. */
#include <lapse/lapse.h>
#include <lapse/trace.h>

#define TRACED __attribute__((noinline))

namespace app
{

TRACED void leaf()
{
    __asm__ volatile("");
}

struct Guard {
    TRACED ~Guard() { leaf(); }
};

template <typename T> TRACED void thrower(T value)
{
    throw value;
}

TRACED void middle(int value)
{
    Guard guard;
    TRACE_SCOPE("attempt");
    thrower(value);
}

TRACED void bare(int value)
{
    thrower(value);
    leaf();
}

TRACED void large()
{
    char buffer[20000];
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

inline void inlined()
{
    leaf();
}

TRACED void catcher()
{
    for (int i = 0; i < 12; i++) {
        try {
            i < 6 ? middle(i) : bare(i);
        } catch (int) {
            if (i % 3 == 1)
                large();
        }
        if (i % 3 == 2) {
            TRACE_SCOPE("recovered");
            leaf();
        }
    }
}

TRACED void annotated()
{
    lapse_push(nullptr, "pushed");
    inlined();
    inlined();
    lapse_pop(nullptr);
    lapse_recording_disable();
    large();
    lapse_recording_enable();
}

} // namespace app

int main()
{
    app::catcher();
    app::annotated();
    return lapse_recording_snapshot("snapshot.lapse");
}
