/* Spends CPU time in the way that its first argument names. */
#include "spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define SCENARIO __attribute__((noinline)) static void

enum { MS = 100 };

static char **arguments;

SPINNER(heavy)
SPINNER(light)
SPINNER(in_thread)
SPINNER(in_child)
SPINNER(in_handler)
SPINNER(in_fiber)

SCENARIO shares(void)
{
    heavy(3L * MS);
    light(MS);
    STAY();
}

SCENARIO brief(void)
{
    light(MS);
    STAY();
}

static void *run_thread(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "worker");
    in_thread(MS);
    await_samples("in_thread");
    return unused;
}

SCENARIO family(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        in_child(MS);
        execl("/proc/self/exe", "again", "brief", NULL);
        _exit(1);
    }
    wait(NULL);
}

/* Each is unloaded before the next, which is then given the same addresses. */
SCENARIO plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        ((void (*)(long))dlsym(plugin, "run"))(MS);
        dlclose(plugin);
    }
}

SCENARIO replaced(void)
{
    rename(arguments[2], arguments[0]);
    light(MS);
    await_samples("light");
}

SCENARIO clocks(void)
{
    struct timespec time;
    for (long end = cpu_ms() + MS; cpu_ms() < end;)
        for (int i = 0; i < 100000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
}

static void handle(int signal)
{
    (void)signal;
    in_handler(MS);
    STAY();
}

SCENARIO signalled(void)
{
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    STAY();
}

__attribute__((noinline)) static void descend(int levels)
{
    volatile char room[1024];
    __asm__ volatile("" : : "r"(room));
    if (levels)
        descend(levels - 1);
    else
        light(MS);
    STAY();
}

SCENARIO deep(void)
{
    descend(200);
    STAY();
}

static void run_fiber(void)
{
    in_fiber(MS);
    STAY();
}

/* The fiber's stack has no room for a signal's frame, and nothing is mapped on either side of it. */
SCENARIO fiber(void)
{
    size_t page = (size_t)getpagesize(), bytes = 1024;
    char *region = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(region + page, page, PROT_READ | PROT_WRITE);
    cpu_ms(); /* the loader binds it now, on this stack */
    ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){ .ss_sp = region + page, .ss_size = bytes };
    away.uc_link = &home;
    makecontext(&away, run_fiber, 0);
    swapcontext(&home, &away);
}

SCENARIO system_calls(void)
{
    static char bytes[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (long end = cpu_ms() + 3L * MS; cpu_ms() < end;)
        if (read(zeros, bytes, sizeof bytes) != sizeof bytes)
            exit(1);
    light(MS);
    STAY();
}

/* Prints the share of this process's CPU time that the kernel charged as system time, as `time` would show it. */
static void print_system_share(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double system = (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6;
    printf("%f\n", system / (system + (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6));
}

SCENARIO brief_system_calls(void)
{
    for (long end = cpu_ms() + 10L * MS; cpu_ms() < end;)
        for (int i = 0; i < 1000; i++)
            getppid();
    print_system_share();
    STAY();
}

SCENARIO page_faults(void)
{
    size_t page = (size_t)getpagesize(), bytes = 256 * page;
    for (long end = cpu_ms() + 10L * MS; cpu_ms() < end;) {
        volatile char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t at = 0; at < bytes; at += page)
            memory[at] = 1;
        munmap((void *)memory, bytes);
    }
    print_system_share();
    STAY();
}

static void *yield_for_a_while(void *unused)
{
    for (long end = cpu_ms() + 4L * MS; cpu_ms() < end;)
        for (int i = 0; i < 100; i++)
            sched_yield();
    return unused;
}

/* Two threads hand one core back and forth, and then one spins. */
SCENARIO switches(void)
{
    cpu_set_t cores = { 0 };
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    pthread_t thread;
    pthread_create(&thread, NULL, yield_for_a_while, NULL);
    yield_for_a_while(NULL);
    pthread_join(thread, NULL);
    light(2L * MS);
    STAY();
}

/* The turns are shorter than the time between samples. */
SCENARIO by_turns(void)
{
    static char bytes[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (int turn = 0; turn < MS; turn++) {
        for (long end = cpu_ms() + 3; cpu_ms() < end;)
            if (read(zeros, bytes, sizeof bytes) != sizeof bytes)
                exit(1);
        light(4);
    }
    STAY();
}

SCENARIO restless(void)
{
    for (int i = 0; i < 4 * MS; i++) {
        light(1);
        for (int nap = 0; nap < 3; nap++)
            usleep(1);
    }
}

SCENARIO killed(void)
{
    light(MS);
    raise(SIGKILL);
}

/* Two pieces of code at one address, one after the other. Each is x86-64's `dec %rdi; jnz back; ret`. */
SCENARIO generated(void)
{
    static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    for (int version = 1; version <= 2; version++) {
        char name[32];
        snprintf(name, sizeof name, "compiled loop %d", version);
        fprintf(map, "not a line\n%lx %zx %s\n", (unsigned long)code, sizeof loop, name);
        fflush(map);
        for (long end = cpu_ms() + MS; cpu_ms() < end;)
            ((void (*)(long))code)(500000);
        await_samples(name);
    }
    fclose(map);
    unlink(path);
}

static void *spin_for_ever(void *unused)
{
    while (in_thread(MS) == 0)
        usleep(1000);
    return unused;
}

/* Says when it is ready, and runs until its input ends. */
SCENARIO server(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin_for_ever, NULL);
    in_child(0);
    puts("ready");
    fflush(stdout);
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
        if (fork() == 0)
            _exit(in_child(MS));
        wait(NULL);
        puts("served");
        fflush(stdout);
    }
}

int main(int count, char **given)
{
#define ROW(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = { ROW(shares),      ROW(brief),     ROW(family),  ROW(plugins),  ROW(replaced),
                      ROW(clocks),      ROW(signalled), ROW(deep),    ROW(fiber),    ROW(system_calls),
                      ROW(killed),      ROW(generated), ROW(server),  ROW(restless), ROW(brief_system_calls),
                      ROW(page_faults), ROW(by_turns),  ROW(switches) };
    arguments = given;
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(given[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
