/* A list of hooks for each thread, which the destructor of one pthread key runs. */
#include "runtime/os/thread_exit.h"

#include "runtime/os/context.h"
#include "runtime/os/thread.h"

#include <errno.h>
#include <pthread.h>

static LAPSE_THREAD_LOCAL struct lapse_os_exit_hook *_Atomic hooks;
static pthread_key_t key;
static atomic_bool has_key;

uintptr_t lapse_os_context(void)
{
    return (uintptr_t)&hooks;
}

static void run_hooks(void *unused)
{
    (void)unused;
    for (struct lapse_os_exit_hook *hook; (hook = hooks);)
        if (atomic_compare_exchange_strong(&hooks, &hook, hook->next))
            __atomic_exchange_n(&hook->run, NULL, __ATOMIC_RELAXED)();
}

/* The key is made early because glibc allocates in pthread_setspecific() for any key but the first 32. */
void lapse_os_thread_exit_prepare(void)
{
    static atomic_bool has_tried;
    if (!atomic_exchange(&has_tried, true))
        has_key = pthread_key_create(&key, run_hooks) == 0;
}

/* A copy of Lapse inside a plug-in may be unloaded before the threads that used it exit. */
__attribute__((destructor(101))) static void delete_key(void)
{
    if (atomic_exchange(&has_key, false))
        pthread_key_delete(key);
}

void lapse_os_at_thread_exit(struct lapse_os_exit_hook *hook, void (*run)(void))
{
    if (hook->run || __atomic_exchange_n(&hook->run, run, __ATOMIC_RELAXED))
        return;
    hook->next = hooks;
    while (!atomic_compare_exchange_weak(&hooks, &hook->next, hook))
        continue;
    int saved_errno = errno;
    if (has_key)
        pthread_setspecific(key, hook);
    errno = saved_errno;
}
