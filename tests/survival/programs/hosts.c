/* Odd things that programs do. Those that can lose events print how many they emitted. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/lock.h>
#include <lapse/trace.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 200000, NOBODY = 65534 };

static void emit(int count)
{
    errno = EDOM;
    while (count--) {
        TRACE_SCOPE("step");
    }
    CHECK(errno == EDOM);
}

static void *emit_many(void *unused)
{
    emit(MANY);
    return unused;
}

/* With "late", the recorder has made its file before the odd thing happens. */
static void emit_early_or_late(void (*odd_thing)(void))
{
    bool is_late = !strcmp(arguments[0], "late");
    emit(is_late ? MANY : 0);
    odd_thing();
    emit(is_late ? 0 : MANY);
    on_threads(1, emit_many, NULL);
}

static void reuse_descriptors(void)
{
    closefrom(3);
    int mine = open("mine", O_RDWR | O_CREAT, 0600);
    for (int number = mine + 1; number < 200; number++)
        CHECK(dup2(mine, number) == number);
}

SCENARIO(descriptors_reused)
{
    emit_early_or_late(reuse_descriptors);
    struct stat status;
    for (int number = 3; number < 200; number++)
        CHECK(fstat(number, &status) == 0 && status.st_size == 0);
}

static void leave_folder(void)
{
    CHECK(chdir("/") == 0);
}

SCENARIO(folder_changed)
{
    emit_early_or_late(leave_folder);
}

static void drop_privileges(void)
{
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

SCENARIO(privileges_dropped)
{
    emit_early_or_late(drop_privileges);
    pid_t child = fork();
    if (child)
        CHECK(waitpid(child, NULL, 0) == child);
    else
        TRACE_MARKER("child");
}

static void use_up_descriptors(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, 100 }) == 0);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

SCENARIO(descriptors_used_up)
{
    emit_early_or_late(use_up_descriptors);
}

SCENARIO(plugins)
{
    void *addresses[2];
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW);
        CHECK(plugin && (addresses[i] = dlsym(plugin, "work")));
        TRACE_SCOPE("host");
        ((void (*)(void))addresses[i])();
        CHECK(dlclose(plugin) == 0);
    }
    puts(addresses[0] == addresses[1] ? "same address" : "moved");
}

SCENARIO(reloads)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, 100 }) == 0);
    for (int i = 0; i < 200; i++) {
        void *plugin = dlopen(arguments[0], RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "work"))();
        CHECK(dlclose(plugin) == 0);
    }
}

static atomic_long emitted;

static void *emit_until_cancelled(void *unused)
{
    lapse_push(LAPSE_GLOBAL, "cancelled");
    CHECK(pthread_cancel(pthread_self()) == 0);
    emit(MANY);
    emitted++;
    pthread_testcancel();
    return unused;
}

SCENARIO(cancelled)
{
    on_threads(2, emit_until_cancelled, NULL);
    on_threads(2, emit_many, NULL);
    CHECK(emitted == 2);
}

static jmp_buf landing;

static void jump_out(void)
{
    TRACE_SCOPE("skipped");
    longjmp(landing, 1);
}

SCENARIO(jumps)
{
    {
        TRACE_SCOPE("landing");
        if (!setjmp(landing))
            jump_out();
    }
    TRACE_SCOPE("after");
}

static void on_alarm(int number)
{
    (void)number;
    TRACE_SCOPE("handler");
    emitted++;
}

SCENARIO(signals)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50 }, { 0, 50 } }, NULL);
    long steps = 0;
    for (; emitted < 3000; steps += 100) {
        emit(100);
        for (volatile int i = 0; i < 2000; i++)
            continue;
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", steps, emitted);
}

static void at_thread_exit(void *unused)
{
    (void)unused;
    TRACE_SCOPE("key destructor");
}

static void *set_key(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void at_exit(void)
{
    TRACE_SCOPE("exit handler");
}

static bool marks_the_edges;

__attribute__((constructor(101))) static void before_main(void)
{
    if ((marks_the_edges = getenv("EDGES") != NULL)) {
        TRACE_SCOPE_DYNAMIC("constructor");
    }
}

__attribute__((destructor(101))) static void after_main(void)
{
    if (marks_the_edges) {
        TRACE_SCOPE("destructor");
    }
}

SCENARIO(edges)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, at_thread_exit) == 0 && atexit(at_exit) == 0);
    on_threads(3, set_key, &key);
}

static void *emit_one(void *unused)
{
    emit(1);
    return unused;
}

SCENARIO(short_threads)
{
    for (long i = number_argument(0); i > 0; i -= 4)
        on_threads(4, emit_one, NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static lapse_lock shared_lock;
static pid_t holder_id;

static void *take_lock(void *unused)
{
    lapse_lock_acquire_start(shared_lock);
    lapse_lock_acquire_success(shared_lock);
    holder_id = gettid();
    return unused;
}

static void *use_lock_in_a_pause(void *unused)
{
    emit(1);
    lapse_recording_disable();
    take_lock(NULL);
    lapse_lock_releasing(shared_lock);
    return unused;
}

/* The second thread takes over the lane of the first, which ended while it held the lock. */
SCENARIO(lock_outlives_thread)
{
    shared_lock = lapse_lock_create(LAPSE_GLOBAL, "lock");
    on_threads(1, take_lock, NULL);
    while (tgkill(getpid(), holder_id, 0) == 0)
        sched_yield();
    on_threads(1, use_lock_in_a_pause, NULL);
}

SCENARIO(at_length)
{
    TRACE_SCOPE("all");
    on_threads(2, emit_many, NULL);
    if (arguments[0])
        CHECK(system(arguments[0]) == 0);
    on_threads(3, emit_many, NULL);
}

SCENARIO(on_request)
{
    lapse_thread_name("server");
    TRACE_SCOPE("serving");
    emit(MANY);
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1 && fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK) == 0);
    /* It slows down, or else a slow reader would find a longer trace each time, and never catch up. */
    for (unsigned served = 0; read(STDIN_FILENO, &(char){ 0 }, 1); served++) {
        TRACE_SCOPE("request");
        TRACE_COUNTER_DELTA("requests", 1);
        emit(3);
        usleep(1 + served / 100);
    }
}
