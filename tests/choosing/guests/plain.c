/* A program for --functions. The tests build it with each compiler's hooks, and without Lapse. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((noinline, no_instrument_function))

/* Keeps a frame of this many bytes, and keeps the calls before it from being jumps. */
#define USE_STACK(bytes) __asm__ volatile("" : : "r"((char[bytes]){ 0 }) : "memory")

static char **arguments;
static sigjmp_buf landing;
static volatile sig_atomic_t handled;

TRACED static void leaf(void)
{
    __asm__ volatile("");
}

TRACED static void large(void)
{
    leaf();
    USE_STACK(20000);
}

TRACED static void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    USE_STACK(8);
}

TRACED static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

TRACED static void *worker(void *unused)
{
    for (int i = 0; i < 50000; i++)
        leaf();
    return unused;
}

TRACED static void nap(void)
{
    usleep(25000);
}

TRACED static void tree(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 10; i++) {
        large();
        recurse(3);
    }
    qsort((int[]){ 2, 1 }, 2, sizeof(int), compare);
    nap();
}

TRACED static void jumper(int depth)
{
    if (depth > 1)
        jumper(depth - 1);
    else if (depth == 1)
        siglongjmp(landing, 1);
    USE_STACK(100);
}

UNTRACED static void untraced_caller(void)
{
    char unwritten[2000];
    __asm__ volatile("" : : "r"(unwritten) : "memory");
    leaf();
    __asm__ volatile("");
}

TRACED static void returns_after_jump(int depth)
{
    if (depth == 1)
        siglongjmp(landing, 1);
    if (depth == 2 || (depth == 3 && !sigsetjmp(landing, 0)))
        returns_after_jump(depth - 1);
}

/* After each jump comes the same call again, or a smaller frame, a larger one, code without hooks, or a return. */
TRACED static void jumps(void)
{
    for (volatile int i = 0; i < 20; i++) {
        if (!sigsetjmp(landing, 0))
            jumper(3);
        if (i % 4 == 1)
            leaf();
        if (i % 4 == 2)
            large();
        if (i % 4 == 3)
            untraced_caller();
    }
    returns_after_jump(3);
    if (!sigsetjmp(landing, 0))
        jumper(1);
    usleep(100000);
    leaf();
}

TRACED static void handler(int number)
{
    leaf();
    handled++;
    if (number == SIGUSR2)
        siglongjmp(landing, 1);
}

TRACED static void raiser(int number)
{
    raise(number);
    large();
}

TRACED static void signals(void)
{
    char own_stack[1 << 16];
    if (arguments[0])
        sigaltstack(&(stack_t){ .ss_sp = *arguments[0] == 'h' ? malloc(sizeof own_stack) : own_stack,
                                .ss_size = sizeof own_stack },
                    NULL);
    const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    for (volatile int i = 0; i < 3; i++) {
        raiser(SIGUSR1);
        if (!sigsetjmp(landing, 1))
            raiser(SIGUSR2);
        leaf();
    }
    sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

/* Most of these signals interrupt the recorder. It prints how often the handler ran, and how often the loop. */
TRACED static void interrupts(void)
{
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
    long count = 0;
    for (; handled < 100; count++)
        recurse(1);
    signal(SIGALRM, SIG_IGN);
    printf("%d %ld\n", handled, count);
}

/* Loads each plug-in from the same path, and deletes it before its first call. */
TRACED static void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *plugin = link(*path, "plugin.so") ? NULL : dlopen("./plugin.so", RTLD_NOW);
        if (!plugin || unlink("plugin.so"))
            abort();
        void *entry = dlsym(plugin, "entry");
        ((void (*)(void))entry)();
        printf("%p\n", entry);
        dlclose(plugin);
    }
}

TRACED static void forks(void)
{
    pid_t child = fork();
    for (int i = 0; i < (child ? 1 : 10); i++)
        recurse(1);
    if (child)
        waitpid(child, NULL, 0);
    leaf();
}

TRACED static void fatal(void)
{
    raise(SIGKILL);
}

TRACED static void killed(void)
{
    worker(NULL);
    fatal();
}

static ucontext_t own_context, coroutine_context;

TRACED static void coroutine(void)
{
    leaf();
    swapcontext(&coroutine_context, &own_context);
    leaf();
}

TRACED static void coroutines(void)
{
    static char stack[1 << 17];
    getcontext(&coroutine_context);
    coroutine_context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    coroutine_context.uc_link = &own_context;
    makecontext(&coroutine_context, coroutine, 0);
    swapcontext(&own_context, &coroutine_context);
    nap();
    swapcontext(&own_context, &coroutine_context);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenarios[] = {
        { "tree", tree },       { "jumps", jumps }, { "signals", signals }, { "interrupts", interrupts },
        { "plugins", plugins }, { "forks", forks }, { "killed", killed },   { "coroutines", coroutines }
    };
    arguments = words + 2;
    usleep(1000); /* the first call then comes after a long gap, and a reading */
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(scenarios[i].name, words[1]) == 0)
            scenarios[i].play();
    return 0;
}
