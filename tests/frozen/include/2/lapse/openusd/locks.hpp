/* The locks of these headers. Both are free in the child of a fork, whatever other threads were doing. */
#ifndef LAPSE_OPENUSD_LOCKS_HPP
#define LAPSE_OPENUSD_LOCKS_HPP

#include <lapse/openusd/bridge.hpp>

#include <mutex>
#include <new>
#include <pthread.h>

namespace lapse
{
namespace bridge
{

class Locks
{
public:
    /* For brief changes to what threads share. A fork waits for it, so no code of the program's may run under it. */
    static std::unique_lock<std::mutex> Data() { return std::unique_lock<std::mutex>(GetInstance().data_); }

    /* Held while a collection is made and sent. A fork can't wait for it, since a listener may be waiting for the
     * thread that forks, so the child gets a new one. */
    static std::unique_lock<std::recursive_mutex> Sending()
    {
        return std::unique_lock<std::recursive_mutex>(GetInstance().sending_);
    }

private:
    LAPSE_SINGLETON_ static Locks &GetInstance()
    {
        static Locks *instance = new Locks;
        return *instance;
    }

    Locks()
    {
        pthread_atfork([] { GetInstance().data_.lock(); }, [] { GetInstance().data_.unlock(); },
                       [] {
                           GetInstance().data_.unlock();
                           new (&GetInstance().sending_) std::recursive_mutex;
                       });
    }

    std::mutex data_;
    std::recursive_mutex sending_;
};

} // namespace bridge
} // namespace lapse

#endif
