/* Two C++20 coroutines that are suspended inside scopes, and end in the order in which they began. */
#include <lapse/trace.h>

#if __cplusplus >= 202002L
#include <coroutine>

struct Task {
    struct promise_type {
        Task get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};

static Task fetch(const char *name)
{
    TRACE_SCOPE("fetch");
    TRACE_SCOPE_DYNAMIC(name);
    co_await std::suspend_always{};
}

int main()
{
    Task tasks[] = { fetch("first"), fetch("second") };
    for (int round = 0; round < 2; round++) {
        for (Task &task : tasks) {
            TRACE_SCOPE("resume");
            task.handle.resume();
        }
    }
    for (Task &task : tasks)
        task.handle.destroy();
}
#endif
