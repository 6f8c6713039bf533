/* Submits deferred events and samples, in the scenario that its argument names. Times count from `zero`. */
#include "guest.h"
#include "scenario.h"

#include <nvtx3/nvToolsExtSemanticsScope.h>
#include <nvtx3/nvToolsExtSemanticsTime.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* These are in NVTX's repository, but not yet in its packages. */
enum { TYPE_RANGE_ID = 67, PUSH = 5 << 3, POP = 6 << 3, START = 7 << 3, END = 8 << 3 };
enum { PUSH_POP = NVTX_PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP, START_END = NVTX_PAYLOAD_SCHEMA_FLAG_RANGE_STARTEND };
enum { MARK = NVTX_PAYLOAD_SCHEMA_FLAG_MARK, TOOL = NVTX_TIMESTAMP_TYPE_TOOL_PROVIDED, MS = 1000000 };

struct told {
    const char *name;
    int64_t start, end;
    uint64_t scope, thread, range;
};

static nvtxDomainHandle_t domain;
static int64_t zero;

static nvtxSemanticsTime_t on_clock(uint64_t clock)
{
    return (nvtxSemanticsTime_t){ { .structSize = sizeof(nvtxSemanticsTime_t), .semanticId = NVTX_SEMANTIC_ID_TIME_V1 },
                                  clock };
}

static uint64_t schema_of(uint64_t kind, uint64_t clock)
{
    const nvtxSemanticsTime_t time = on_clock(clock);
    const uint64_t hide = NVTX_PAYLOAD_ENTRY_FLAG_HIDE, stamp = NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP;
    bool has_end = kind == PUSH_POP || kind == START_END;
    const nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, .flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_INT64,
          .flags = stamp | (kind == MARK ? NVTX_PAYLOAD_ENTRY_FLAG_MARK : NVTX_PAYLOAD_ENTRY_FLAG_RANGE_BEGIN),
          .semantics = clock ? &time.header : NULL },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_INT64,
          .flags = hide | (has_end ? stamp | NVTX_PAYLOAD_ENTRY_FLAG_RANGE_END : 0) },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_SCOPE_ID, .flags = hide },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_TID_UINT64, .flags = hide },
        { .type = TYPE_RANGE_ID, .flags = kind >= START ? 0 : hide, .name = "id" },
    };
    return register_flagged(domain, entries, COUNT(entries), kind);
}

static void submit(uint64_t kind, uint64_t clock, struct told event)
{
    nvtxEventSubmit(domain, &(nvtxPayloadData_t){ schema_of(kind, clock), sizeof event, &event }, 1);
}

static void tell(uint64_t kind, struct told event)
{
    event.start += zero;
    event.end += zero;
    submit(kind, 0, event);
}

static uint64_t scope_of(const char *path, uint64_t parent)
{
    return nvtxScopeRegister(domain, &(nvtxScopeAttr_t){ sizeof(nvtxScopeAttr_t), path, parent, 0 });
}

SCENARIO(nested)
{
    nvtxRangePushA("live");
    usleep(2000);
    zero = nvtxTimestampGet();
    usleep(2000);
    nvtxRangePop();
    const struct told batch[] = { { .name = "frame", zero, zero + 1000 },
                                  { .name = "pass", zero, zero + 1000 },
                                  { .name = "draw", zero + 100, zero + 700 } };
    nvtxEventBatchSubmit(domain, &(nvtxEventBatch_t){ .eventSchemaId = schema_of(PUSH_POP, 0), sizeof batch, batch });
    tell(PUSH_POP, (struct told){ .name = "draw", 700, 1000 });
    tell(MARK, (struct told){ .name = "irq", 150 });
    tell(START_END, (struct told){ .name = "copy", 500, 1500 });
}

SCENARIO(killed)
{
    nested();
    raise(SIGKILL);
}

SCENARIO(forked)
{
    nested();
    if (!fork())
        nested();
    wait(NULL);
}

SCENARIO(many)
{
    uint64_t schema = schema_of(PUSH_POP, 0);
    for (int64_t at = zero; at < zero + 200000; at += 10) {
        const struct told pair[] = { { .name = "outer", at, at + 10 }, { .name = "inner", at + 1, at + 4 } };
        nvtxEventBatchSubmit(domain, &(nvtxEventBatch_t){ .eventSchemaId = schema, sizeof pair, pair });
    }
}

SCENARIO(captured)
{
    tell(MARK, (struct told){ .name = "before" });
    nvtxRangePushA("capture");
    tell(MARK, (struct told){ .name = "within" });
    nvtxRangePop();
}

SCENARIO(places)
{
    uint64_t gpu = scope_of("/GPU[0]", NVTX_SCOPE_ROOT), queue = scope_of("queue[3]", gpu);
    const struct told batch[] = { { .name = "graph", zero, zero + 90 },
                                  { .name = "kernel", zero + 10, zero + 20 },
                                  { .name = "copy", zero + 10, zero + 20, .scope = gpu } };
    nvtxEventBatchSubmit(domain,
                         &(nvtxEventBatch_t){ .eventSchemaId = schema_of(PUSH_POP, 0), sizeof batch, batch, queue });
    tell(PUSH_POP, (struct told){ .name = "elsewhere", 0, 5, .thread = 1 });
}

SCENARIO(halves)
{
    tell(PUSH, (struct told){ .name = "outer", 0 });
    tell(PUSH, (struct told){ .name = "lookup", 10 });
    tell(POP, (struct told){ .name = "hit", 30 });
    tell(POP, (struct told){ .start = 100 });
    tell(POP, (struct told){ .start = 110 });
    tell(START, (struct told){ .name = "first", 200, .range = 1 });
    tell(START, (struct told){ .name = "second", 210, .range = 2 });
    tell(START, (struct told){ .name = "never", 210, .range = 3 });
    tell(END, (struct told){ .start = 250, .range = 1 });
    tell(END, (struct told){ .start = 290, .range = 2 });
    tell(END, (struct told){ .start = 300, .range = 4 });
}

static uint64_t clock_of(nvtxTimeDomainAttr_t attributes)
{
    return nvtxTimeDomainRegister(domain, &attributes);
}

/* Each range is meant to last from 2 ms to 5 ms. */
SCENARIO(synced)
{
    tell(MARK, (struct told){ .name = "zero" });
    uint64_t pair = clock_of((nvtxTimeDomainAttr_t){ 0 });
    nvtxTimeSyncPoint(domain, pair, TOOL, 100, zero);
    submit(START_END, pair, (struct told){ .name = "too soon", 102, 105 });
    nvtxTimeSyncPoint(domain, TOOL, pair, zero + MS, 101);
    submit(START_END, pair, (struct told){ .name = "two points", 102, 105 });

    uint64_t rated = clock_of((nvtxTimeDomainAttr_t){ .timerResolution = 1000000 });
    nvtxTimeSyncPoint(domain, rated, NVTX_TIMESTAMP_TYPE_CPU_CLOCK_GETTIME_MONOTONIC, 9000, zero + 9 * MS);
    submit(START_END, rated, (struct told){ .name = "a point and a rate", 2000, 5000 });

    uint64_t bent = clock_of((nvtxTimeDomainAttr_t){ 0 });
    const nvtxSyncPoint_t bends[] = { { 0, zero }, { 10, zero + 4 * MS }, { 110, zero + 6 * MS } };
    nvtxTimeSyncPointTable(domain, bent, TOOL, bends, COUNT(bends));
    submit(START_END, bent, (struct told){ .name = "table", 5, 60 });

    uint64_t chained = clock_of((nvtxTimeDomainAttr_t){ 0 });
    nvtxTimestampConversionFactor(domain, chained, rated, 0.5, -4000, 0);
    submit(START_END, chained, (struct told){ .name = "factor", 0, 6000 });

    uint64_t gpu = scope_of("GPU[0]", 0), timer = NVTX_TIMESTAMP_TYPE_GPU_GLOBALTIMER;
    clock_of((nvtxTimeDomainAttr_t){ .scopeId = gpu, .timestampTypeId = timer });
    for (int64_t i = 0; i < 3000; i++)
        nvtxTimeSyncPoint(domain, timer, TOOL, i, zero + i * 10000);
    submit(START_END, 0, (struct told){ .name = "of its scope", 200, 500, .scope = scope_of("queue", gpu) });
    submit(START_END, NVTX_TIMESTAMP_TYPE_WIN_QPC, (struct told){ .name = "foreign", 1, 2 });
}

static int64_t read_clock(void *id)
{
    struct timespec now;
    clock_gettime((clockid_t)(intptr_t)id, &now);
    return (int64_t)now.tv_sec * 1000 * MS + now.tv_nsec;
}

static int64_t read_thrice_as_fast(void)
{
    return 3 * read_clock((void *)CLOCK_MONOTONIC);
}

static int64_t read_fast(void *unused)
{
    (void)unused;
    return read_thrice_as_fast();
}

static int64_t read_microseconds(void *id)
{
    return read_clock(id) / 1000;
}

static int64_t read_counter(void *unused)
{
    (void)unused;
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Submits a range that is inside a live one, and around another. */
static void between_live(const char *name, uint64_t clock, int64_t (*read)(void *), intptr_t data)
{
    nvtxRangePushA("around");
    usleep(1000);
    int64_t start = read((void *)data);
    usleep(1000);
    nvtxRangePushA("within");
    nvtxRangePop();
    usleep(1000);
    int64_t end = read((void *)data);
    usleep(1000);
    nvtxRangePop();
    submit(PUSH_POP, clock, (struct told){ .name = name, start, end });
}

SCENARIO(readable)
{
    between_live("counter", NVTX_TIMESTAMP_TYPE_CPU_TSC, read_counter, 0);
    between_live("wall", NVTX_TIMESTAMP_TYPE_CPP_SYSTEM_CLOCK, read_clock, CLOCK_REALTIME);
    between_live("raw", NVTX_TIMESTAMP_TYPE_CPU_CLOCK_GETTIME_MONOTONIC_RAW, read_clock, CLOCK_MONOTONIC_RAW);
    uint64_t boot =
        clock_of((nvtxTimeDomainAttr_t){ .timestampTypeId = NVTX_TIMESTAMP_TYPE_CPU_CLOCK_GETTIME_BOOTTIME });
    between_live("boot", boot, read_clock, CLOCK_BOOTTIME);
    uint64_t epoch =
        clock_of((nvtxTimeDomainAttr_t){ .timerResolution = MS, .timerStart = NVTX_TIMER_START_UNIX_EPOCH });
    between_live("epoch", epoch, read_microseconds, CLOCK_REALTIME);
    uint64_t plain = clock_of((nvtxTimeDomainAttr_t){ 0 }), with_data = clock_of((nvtxTimeDomainAttr_t){ 0 });
    nvtxTimerSource(domain, plain, 0, read_thrice_as_fast);
    nvtxTimerSourceWithData(domain, with_data, 0, read_clock, (void *)CLOCK_REALTIME);
    between_live("source", plain, read_fast, 0);
    between_live("source with data", with_data, read_clock, CLOCK_REALTIME);
}

static void submit_samples(const char *name, uint64_t schema, uint64_t clock, nvtxCounterBatch_t batch)
{
    const nvtxSemanticsTime_t time = on_clock(clock);
    batch.counterId = nvtxCounterRegister(
        domain, &(nvtxCounterAttr_t){ sizeof(nvtxCounterAttr_t), schema, name, .semantics = &time.header });
    nvtxCounterBatchSubmit(domain, &batch);
}

/* Each counter is 1 at 10 ns, and 2 at 30 ns. */
SCENARIO(samples)
{
    tell(MARK, (struct told){ .name = "zero" });
    const int64_t values[] = { 1, 2 }, each[] = { zero + 10, zero + 30 }, first[] = { zero + 10, 20 },
                  last[] = { 3, 2 };
    const uint64_t number = NVTX_PAYLOAD_ENTRY_TYPE_INT64, slow = clock_of((nvtxTimeDomainAttr_t){ 0 });
    nvtxTimestampConversionFactor(domain, slow, TOOL, 10, 0, zero);
    submit_samples("each", number, 0, (nvtxCounterBatch_t){ 0, values, sizeof values, 0, each, sizeof each });
    submit_samples("first", number, TOOL, (nvtxCounterBatch_t){ 0, values, 16, UINT64_C(1) << 32, first, 16 });
    submit_samples("last", number, slow, (nvtxCounterBatch_t){ 0, values, 16, UINT64_C(2) << 32, last, 16 });
    submit_samples("too few", number, 0, (nvtxCounterBatch_t){ 0, values, 16, 0, each, 8 });
    const nvtxPayloadSchemaEntry_t entries[] = { { .type = number, .flags = NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP },
                                                 { .type = number, .name = "inside" } };
    const int64_t unsorted[] = { zero + 30, 2, zero + 10, 1 };
    submit_samples("", register_struct(domain, entries, 2), 0,
                   (nvtxCounterBatch_t){ .counters = unsorted, sizeof unsorted, NVTX_BATCH_FLAG_UNSORTED });
}

__attribute__((constructor)) static void set_up(void)
{
    domain = nvtxDomainCreateA("late");
    zero = nvtxTimestampGet();
}
