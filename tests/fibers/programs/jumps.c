/* Scopes that don't nest: in fibers, and across longjmp. */
#include "scenario.h"

#include <lapse/fiber.h>
#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { FIBERS = 3, STACK_BYTES = 256 << 10 };

struct job {
    ucontext_t context;
    ucontext_t *scheduler;
    lapse_fiber *fiber;
    bool is_done;
};

static struct job jobs[FIBERS];
static long steps = 2;

static void yield(struct job *job)
{
    swapcontext(&job->context, job->scheduler);
}

/* Each form of the macros is open across a yield. */
static void work(int number)
{
    struct job *job = &jobs[number];
    {
        TRACE_SCOPE("job");
        TRACE_SCOPE_DYNAMIC("named");
        TRACE_FUNCTION_DYNAMIC("suffix");
        for (long i = 0; i < steps; i++) {
            LAPSE_SCOPE_WITH("step", LAPSE_FIELD("job", number));
            yield(job);
        }
    }
    job->is_done = true;
    yield(job);
}

static void make_jobs(bool are_named)
{
    static char stacks[FIBERS][STACK_BYTES];
    for (volatile int i = 0; i < FIBERS; i++) {
        getcontext(&jobs[i].context);
        jobs[i].context.uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = STACK_BYTES };
        makecontext(&jobs[i].context, (void (*)(void))work, 1, i);
        jobs[i].fiber = are_named ? lapse_fiber_create((char[]){ 'f', (char)('0' + i), 0 }) : NULL;
    }
}

static void *resume(void *argument)
{
    struct job *job = argument;
    ucontext_t here;
    job->scheduler = &here;
    TRACE_SCOPE("resume");
    lapse_fiber_switch(job->fiber);
    swapcontext(&here, &job->context);
    lapse_fiber_switch(NULL);
    job->scheduler = NULL;
    return NULL;
}

static void run_round(bool is_backwards, bool moves)
{
    for (int i = 0; i < FIBERS; i++) {
        struct job *job = &jobs[is_backwards ? FIBERS - 1 - i : i];
        moves ? join_thread(start_thread(resume, job)) : (void)resume(job);
    }
}

static void run_to_the_end(bool is_backwards, bool moves)
{
    while (!jobs[0].is_done)
        run_round(is_backwards, moves);
}

SCENARIO(unnamed)
{
    make_jobs(false);
    run_to_the_end(number_argument(0), false);
}

SCENARIO(named)
{
    steps = number_argument(0);
    make_jobs(true);
    run_to_the_end(false, number_argument(1));
}

SCENARIO(named_and_killed)
{
    make_jobs(true);
    run_round(false, false);
    raise(SIGKILL);
}

SCENARIO(named_and_forked)
{
    make_jobs(true);
    run_round(false, false);
    pid_t child = fork();
    run_to_the_end(false, false);
    CHECK(!child || waitpid(child, NULL, 0) == child);
}

SCENARIO(named_and_paused)
{
    steps = 3;
    make_jobs(true);
    run_round(false, false);
    lapse_recording_disable();
    run_round(false, false);
    lapse_recording_enable();
    run_to_the_end(false, false);
}

SCENARIO(many_in_turn)
{
    for (long i = number_argument(0); i > 0; i--) {
        lapse_fiber *fiber = lapse_fiber_create("brief");
        CHECK(fiber);
        lapse_fiber_switch(fiber);
        {
            TRACE_SCOPE("brief");
        }
        lapse_fiber_destroy(fiber);
    }
}

static void *switch_to(void *fiber)
{
    lapse_fiber_switch(fiber);
    TRACE_SCOPE("second");
    return NULL;
}

SCENARIO(misused)
{
    lapse_fiber *fiber = lapse_fiber_create("shared");
    lapse_fiber_switch(fiber);
    {
        TRACE_SCOPE("first");
        join_thread(start_thread(switch_to, fiber));
    }
    lapse_fiber_destroy(fiber);
    lapse_fiber_destroy(fiber);
}

static jmp_buf recovery;

__attribute__((noinline)) static void fail(void)
{
    TRACE_SCOPE_DYNAMIC("fail");
    longjmp(recovery, 1);
}

__attribute__((noinline)) static void parse(void)
{
    TRACE_FUNCTION();
    fail();
}

__attribute__((noinline)) static void parse_far_below(void)
{
    volatile char buffer[100000];
    buffer[0] = 1;
    parse();
    buffer[1] = buffer[0];
}

static void *serve(void *is_far)
{
    {
        TRACE_SCOPE("serve");
        for (volatile int i = 0; i < 3; i++) {
            if (!setjmp(recovery))
                is_far ? parse_far_below() : parse();
            TRACE_SCOPE("reply");
        }
    }
    TRACE_SCOPE("after");
    return NULL;
}

SCENARIO(retries)
{
    TRACE_SCOPE("serve");
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(recovery))
            parse();
}

SCENARIO(jumps)
{
    void *is_far = number_argument(0) ? &recovery : NULL;
    number_argument(1) ? join_thread(start_thread(serve, is_far)) : (void)serve(is_far);
}
