/* glibc refuses to touch its own signals for anyone else, so the kernel is called directly. */
#include "runtime/os/sampling/timer.h"

#include "runtime/os/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { SETUID_SIGNAL = 33, NS_PER_SECOND = 1000000000 };

typedef void signal_handler(int signal, siginfo_t *info, void *context);

struct kernel_signal_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static void (*handle_interruption)(const struct lapse_os_interruption *interruption);
static signal_handler *_Atomic glibc_handler;

#if defined(__x86_64__) && defined(__LP64__)

/* Here the kernel has no code of its own for a handler to return to. Debuggers know these very instructions. */
__attribute__((naked)) static void return_from_signal(void)
{
    __asm__("movq $15, %rax; syscall");
}
#define RESTORER return_from_signal
enum { RESTORER_FLAG = 0x04000000 };

static void read_context(const ucontext_t *context, struct lapse_os_interruption *interruption)
{
    static const uint8_t order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                                     REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
    const greg_t *registers = context->uc_mcontext.gregs;
    for (size_t i = 0; i < LAPSE_OS_REGISTERS; i++)
        interruption->registers.of[i] = (uint64_t)registers[order[i]];
    /* The `syscall` instruction leaves its return address in rcx. */
    interruption->is_after_system_call = registers[REG_RCX] == registers[REG_RIP];
}

#else

#define RESTORER NULL
enum { RESTORER_FLAG };

static void read_context(const ucontext_t *context, struct lapse_os_interruption *interruption)
{
#if defined(__aarch64__)
    enum { SVC = 0xd4000001, SMALLEST_PAGE = 4096 };
    const mcontext_t *machine = &context->uc_mcontext;
    for (size_t i = 0; i < LAPSE_OS_STACK_POINTER; i++)
        interruption->registers.of[i] = ((const volatile unsigned long long *)machine->regs)[i];
    interruption->registers.of[LAPSE_OS_STACK_POINTER] = machine->sp;
    interruption->registers.of[LAPSE_OS_PROGRAM_COUNTER] = machine->pc;
    interruption->is_after_system_call = machine->pc % SMALLEST_PAGE && ((const uint32_t *)machine->pc)[-1] == SVC;
#else
    (void)context;
    *interruption = (struct lapse_os_interruption){ 0 };
#endif
}

#endif

static void on_signal(int signal, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER) {
        signal_handler *other = glibc_handler;
        if (other)
            other(signal, info, context);
        return;
    }
    int saved_errno = errno;
    struct lapse_os_interruption interruption;
    read_context(context, &interruption);
    interruption.periods = 1 + (uint32_t)info->si_overrun;
    handle_interruption(&interruption);
    errno = saved_errno;
}

static bool take_signal(void)
{
    struct kernel_signal_action action;
    if (syscall(SYS_rt_sigaction, SETUID_SIGNAL, NULL, &action, sizeof action.mask) != 0)
        return false;
    /* A handler that is neither this one nor glibc's may well call this one. */
    if (action.handler == on_signal || (glibc_handler && action.handler != glibc_handler))
        return true;
    if (action.flags & SA_SIGINFO && (uintptr_t)action.handler > (uintptr_t)SIG_IGN)
        glibc_handler = action.handler;
    action = (struct kernel_signal_action){ on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG, RESTORER,
                                            UINT64_MAX };
    return syscall(SYS_rt_sigaction, SETUID_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}

bool lapse_os_cpu_timers_prepare(void (*handle)(const struct lapse_os_interruption *interruption))
{
    handle_interruption = handle;
    return LAPSE_OS_CAN_SAMPLE && lapse_os_library_find(RTLD_DEFAULT, "gnu_get_libc_version") && take_signal();
}

void lapse_os_cpu_timers_keep_signal(void)
{
    take_signal();
}

static struct timespec as_timespec(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

int lapse_os_cpu_timer_start(uint64_t first_ns, uint64_t period_ns)
{
    /* Only recent C libraries have a name for the thread's field, which follows the kind of notification. */
    struct sigevent event = { .sigev_signo = SETUID_SIGNAL, .sigev_notify = SIGEV_THREAD_ID };
    int tid = (int)syscall(SYS_gettid), timer;
    __builtin_memcpy((char *)&event + offsetof(struct sigevent, sigev_notify) + sizeof event.sigev_notify, &tid,
                     sizeof tid);
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return -1;
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ as_timespec(period_ns), as_timespec(first_ns) }, NULL);
    return timer;
}

void lapse_os_cpu_timer_stop(int timer)
{
    syscall(SYS_timer_delete, timer);
}

uint64_t lapse_os_handler_time_ns(void)
{
    struct timespec time = { 0 };
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
