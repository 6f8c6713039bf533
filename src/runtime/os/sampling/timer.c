/* glibc refuses to touch its own signals for anyone else, so the kernel is called directly. */
#include "runtime/os/sampling/timer.h"

#include "runtime/os/library.h"
#include "runtime/os/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { SETUID_SIGNAL = 33, NS_PER_SECOND = 1000000000 };

/* So short that every tick finds the timer expired. The signal counts the intervals that have passed. */
enum { INTERVAL_NS = 1000 };

/* The kernel's ids for two clocks of the calling thread, which libc has no names for. Each tick adds to the first, and
 * to the second if it interrupted user code. */
enum { CHARGED_TIME_CLOCK = -4, USER_TIME_CLOCK = -3 };

struct charged_time {
    uint64_t total_ns;
    uint64_t user_ns;
    bool is_in_kernel; /* the latest of it */
};

typedef void signal_handler(int signal, siginfo_t *info, void *context);

struct kernel_signal_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static void (*handle_interruption)(const struct lapse_os_interruption *interruption);
static signal_handler *_Atomic glibc_handler;
static LAPSE_THREAD_LOCAL struct charged_time charged;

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
}

#else

#define RESTORER NULL
enum { RESTORER_FLAG };

static void read_context(const ucontext_t *context, struct lapse_os_interruption *interruption)
{
#if defined(__aarch64__)
    const mcontext_t *machine = &context->uc_mcontext;
    for (size_t i = 0; i < LAPSE_OS_STACK_POINTER; i++)
        interruption->registers.of[i] = ((const volatile unsigned long long *)machine->regs)[i];
    interruption->registers.of[LAPSE_OS_STACK_POINTER] = machine->sp;
    interruption->registers.of[LAPSE_OS_PROGRAM_COUNTER] = machine->pc;
#else
    (void)context;
    *interruption = (struct lapse_os_interruption){ 0 };
#endif
}

#endif

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = { 0 };
    syscall(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* Finds where the time since the last call was charged. Between two ticks that is all one way, unless the kernel times
 * each of its entries and exits, as with `nohz_full`. Then the user time serves as a random number, to choose in
 * proportion. A tick that a hypervisor stole is charged to neither, and is taken to be like the one before. */
static void read_charged_time(void)
{
    uint64_t user_ns = read_clock(USER_TIME_CLOCK), total_ns = read_clock(CHARGED_TIME_CLOCK);
    if (total_ns > charged.total_ns)
        charged.is_in_kernel = user_ns % (total_ns - charged.total_ns) >= user_ns - charged.user_ns;
    charged.total_ns = total_ns;
    charged.user_ns = user_ns;
}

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
    read_charged_time();
    interruption.cpu_ns = (1 + (uint64_t)info->si_overrun) * INTERVAL_NS;
    interruption.is_in_kernel = charged.is_in_kernel;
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

int lapse_os_cpu_timer_start(void)
{
    /* Only recent C libraries have a name for the thread's field, which follows the kind of notification. */
    struct sigevent event = { .sigev_signo = SETUID_SIGNAL, .sigev_notify = SIGEV_THREAD_ID };
    int tid = (int)syscall(SYS_gettid), timer;
    __builtin_memcpy((char *)&event + offsetof(struct sigevent, sigev_notify) + sizeof event.sigev_notify, &tid,
                     sizeof tid);
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return -1;
    read_charged_time();
    charged.is_in_kernel = false;
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ { 0, INTERVAL_NS }, { 0, INTERVAL_NS } }, NULL);
    return timer;
}

void lapse_os_cpu_timer_stop(int timer)
{
    syscall(SYS_timer_delete, timer);
}

uint64_t lapse_os_handler_time_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}
