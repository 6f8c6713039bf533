/* GLib reports a failed allocation through its log if it has the memory to format a message. Otherwise it
 * aborts, or in some releases recurses until the stack overflows. errno then still says why. */
#include "tool/read/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXHAUSTED \
    "out of memory.\nRaise the limit on memory (`ulimit -v`), or trace a smaller part of the run, or fewer names."

enum { CHECK_PERIOD_US = 1000, LEAST_ROOM_BYTES = 24 << 20, SMALL_STEP_BYTES = 1 << 20 };

static int exit_status; /* 0 in a host of the library */
static struct sigaction usual_abort;
static struct sigaction usual_fault;

static G_GNUC_NORETURN void exit_exhausted(void)
{
    static const char message[] = "lapse: " EXHAUSTED "\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(exit_status);
}

static void on_fatal_message(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    /* The second is what an array or a string says when it cannot grow. */
    if (strstr(message, "allocat") || strstr(message, "would overflow"))
        exit_exhausted();
    g_log_default_handler(domain, level, message, data);
}

/* Any other abort or fault goes its usual way. */
static void on_fatal_signal(int number, siginfo_t *details, G_GNUC_UNUSED void *context)
{
    if (errno == ENOMEM)
        exit_exhausted();
    sigaction(number, number == SIGABRT ? &usual_abort : &usual_fault, NULL);
    if (details->si_code <= 0) /* It was sent. A true fault happens again by itself. */
        raise(number);
}

void memory_guard_thread(char stack[SIGNAL_STACK_BYTES])
{
    stack_t present;
    if (!exit_status || sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE))
        return;
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = SIGNAL_STACK_BYTES }, NULL);
    sigset_t fault;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &fault, NULL);
}

void memory_exit_when_exhausted(int status)
{
    exit_status = status;
    static char stack[SIGNAL_STACK_BYTES];
    memory_guard_thread(stack);
    struct sigaction action = { .sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK };
    sigaction(SIGABRT, &action, &usual_abort);
    sigaction(SIGSEGV, &action, &usual_fault);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_message, NULL);
}

void *memory_require(void *memory)
{
    if (!memory && exit_status)
        exit_exhausted();
    if (!memory)
        g_error("lapse: out of memory");
    return memory;
}

bool memory_fail(GError **error)
{
    if (!*error)
        g_set_error_literal(error, TRACE_ERROR, TRACE_OUT_OF_MEMORY, EXHAUSTED);
    return false;
}

/* 0 if it is unknown. */
static size_t resident_bytes(void)
{
    char text[128] = "";
    int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    const char *second = read(descriptor, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(descriptor);
    return second ? strtoul(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

/* Untouched pages cost nothing, but they count against the limits that make an allocation fail. */
static bool can_have(size_t bytes, GError **error)
{
    size_t wanted = LEAST_ROOM_BYTES + bytes;
    void *room = mmap(NULL, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return memory_fail(error);
    munmap(room, wanted);
    return true;
}

bool memory_has_room(struct memory_watch *watch, GError **error)
{
    int64_t now_us = exit_status ? 0 : g_get_monotonic_time();
    if (exit_status || now_us - watch->checked_us < CHECK_PERIOD_US)
        return true;
    size_t resident = resident_bytes();
    if (watch->checked_us)
        watch->grown_bytes = MAX(watch->grown_bytes + resident, watch->resident_bytes) - watch->resident_bytes;
    watch->resident_bytes = resident;
    watch->checked_us = now_us;
    return can_have(2 * watch->grown_bytes, error);
}

bool memory_allows(size_t bytes, GError **error)
{
    return exit_status || bytes <= SMALL_STEP_BYTES || can_have(bytes, error);
}
