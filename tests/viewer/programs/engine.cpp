// A small engine in the style of real C++, with templates in namespaces, workers, a lock, flows and a fiber.
//
//     engine FRAMES [WORK | hang]
//
// WORK multiplies the cost of a mesh. With "hang" it ends in a wait, and says so on standard output.
#include <lapse/fiber.h>
#include <lapse/flow.h>
#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <queue>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

namespace acme
{
namespace engine
{

static volatile double sink;
static long work = 1;

__attribute__((noinline)) static void transform_vertices(long count)
{
    for (long i = 0; i < count * 1000; i++)
        sink = sink * 0.5 + std::sqrt(static_cast<double>(i));
}

class SceneLock
{
public:
    void lock()
    {
        lapse_lock_acquire_start(traced);
        mutex.lock();
        lapse_lock_acquire_success(traced);
    }

    void unlock()
    {
        lapse_lock_releasing(traced);
        mutex.unlock();
    }

private:
    std::mutex mutex;
    lapse_lock traced = lapse_lock_create(nullptr, "scene");
};

namespace render
{
namespace detail
{

template <typename Vertex, typename Table> struct Pipeline {
    void update(int frame, const Table & /* materials */)
    {
        TRACE_FUNCTION();
        for (int mesh = 0; mesh < (frame % 97 == 60 ? 30 : 4); mesh++)
            skin(mesh);
    }

    void skin(int mesh)
    {
        TRACE_FUNCTION();
        transform_vertices((120 + mesh % 4 * 10) * work);
    }

    void flush(SceneLock &scene)
    {
        TRACE_FUNCTION();
        const std::lock_guard<SceneLock> guard(scene);
        transform_vertices(400);
    }
};

} // namespace detail
} // namespace render

class Streamer
{
public:
    explicit Streamer(SceneLock &lock) : scene(lock), thread([this] { serve(); }) {}

    ~Streamer()
    {
        request(-1, 0);
        thread.join();
    }

    void request(int frame, lapse_flow flow)
    {
        const std::lock_guard<std::mutex> guard(mutex);
        requests.emplace(frame, flow);
        arrived.notify_one();
    }

private:
    void load(int frame, lapse_flow flow)
    {
        TRACE_FUNCTION();
        lapse_flow_step(flow);
        transform_vertices(300);
        const std::lock_guard<SceneLock> guard(scene);
        TRACE_SCOPE("read from disk");
        std::this_thread::sleep_for(std::chrono::milliseconds(frame % 100 == 40 ? 24 : 1));
        lapse_flow_end(flow);
    }

    void serve()
    {
        lapse_thread_name("streamer");
        for (;;) {
            std::unique_lock<std::mutex> guard(mutex);
            arrived.wait(guard, [this] { return !requests.empty(); });
            const auto next = requests.front();
            requests.pop();
            guard.unlock();
            if (next.first < 0)
                return;
            load(next.first, next.second);
        }
    }

    SceneLock &scene;
    std::mutex mutex;
    std::condition_variable arrived;
    std::queue<std::pair<int, lapse_flow>> requests;
    std::thread thread;
};

static void run_script(lapse_fiber *fiber)
{
    lapse_fiber_switch(fiber);
    {
        TRACE_SCOPE("think");
        transform_vertices(100);
    }
    lapse_fiber_switch(nullptr);
}

} // namespace engine
} // namespace acme

int main(int count, char **arguments)
{
    using namespace acme::engine;
    using Materials = std::map<std::string, std::vector<float>>;
    const long frames = count > 1 ? std::strtol(arguments[1], nullptr, 10) : 200;
    const bool hangs = count > 2 && !std::strcmp(arguments[2], "hang");
    work = count > 2 && !hangs ? std::strtol(arguments[2], nullptr, 10) : 1;
    SceneLock scene;
    Streamer streamer(scene);
    render::detail::Pipeline<std::vector<float>, Materials> pipeline;
    lapse_fiber *script = lapse_fiber_create("script fiber");
    for (int frame = 0; frame < frames; frame++) {
        LAPSE_SCOPE_WITH("frame", LAPSE_FIELD("number", frame));
        if (frame % 4 == 0)
            streamer.request(frame, lapse_flow_start(nullptr, "texture"));
        pipeline.update(frame, Materials());
        run_script(script);
        pipeline.flush(scene);
        TRACE_COUNTER_VALUE("textures", frame >> 2);
    }
    lapse_fiber_destroy(script);
    TRACE_SCOPE("shut down");
    if (hangs) {
        TRACE_SCOPE("wait for the GPU");
        std::puts("hanging");
        std::fflush(stdout);
        pause();
    }
}
