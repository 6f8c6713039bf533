/* A port whose clock, contexts and events come from standard input, one step a line. Blocks go to standard output.
 *
 *   scripted TICK_BITS BUFFER_BYTES BLOCK_BYTES serial|memory */
#include <lapse/lapse.h>
#include <lapse/port.h>
#include <lapse/trace.h>

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct lapse_port port = LAPSE_PORT(.ticks_per_second = 1000000);
static uint64_t now;
static uint32_t running, masks;
static bool port_records;

static uint64_t ticks(void)
{
    return now & UINT64_MAX >> (64 - port.tick_bits);
}

static uint32_t context(void)
{
    return running;
}

static uint32_t mask(void)
{
    return masks++;
}

static void unmask(uint32_t entered)
{
    if (--masks != entered)
        abort();
}

static void send(const void *block, size_t bytes)
{
    if (!masks)
        abort();
    if (port_records) {
        TRACE_MARKER("from the port");
        fputs("written\n", stderr);
    }
    fwrite(block, 1, bytes, stdout);
}

/* Macro scopes are begun and ended by hand, so that contexts can take turns inside them. */
static void begin_or_end(bool begins, size_t site)
{
    static struct lapse_site sites[1000];
    static char names[1000][16];
    static uint64_t tokens[32][100];
    static size_t depths[32];
    size_t *depth = &depths[running];
    if (!begins) {
        lapse_site_end(tokens[running][--*depth]);
        return;
    }
    if (!sites[site].name) {
        snprintf(names[site], sizeof names[site], "site %zu", site);
        sites[site] = (struct lapse_site){ .version = LAPSE_SITE_VERSION, .name = names[site], .file = __FILE__ };
    }
    tokens[running][(*depth)++] = lapse_site_begin(&sites[site]);
}

static void jump_out(jmp_buf target)
{
    TRACE_SCOPE("skipped");
    longjmp(target, 1);
}

static void skip_a_scope(void)
{
    TRACE_FUNCTION_SCOPE("outer");
    jmp_buf target;
    if (!setjmp(target))
        jump_out(target);
}

static void use_wide_names(void)
{
    lapse_thread_name_wide(L"t\u00e2che");
    lapse_push_wide(LAPSE_GLOBAL, L"\u00e9\u20ac\U0001F600");
    lapse_mark_wide(LAPSE_GLOBAL, (const wchar_t[]){ 'a', 0xD800, 0x110000, 0 });
    lapse_pop(LAPSE_GLOBAL);
}

static void use_null_names(void)
{
    lapse_thread_name(NULL);
    lapse_push(LAPSE_GLOBAL, NULL);
    lapse_mark(LAPSE_GLOBAL, NULL);
    lapse_mark_wide(LAPSE_GLOBAL, NULL);
    lapse_pop(LAPSE_GLOBAL);
}

#define STEP(name, action)       \
    if (!strcmp(step, (name))) { \
        action;                  \
        return;                  \
    }

static void take(const char *step, const char *text)
{
    uint64_t number = strtoull(text, NULL, 10);
    STEP("wait", now += number)
    STEP("context", running = (uint32_t)number)
    STEP("name", lapse_thread_name(text))
    STEP("push", lapse_push(LAPSE_GLOBAL, text))
    STEP("pop", lapse_pop(LAPSE_GLOBAL))
    STEP("mark", lapse_mark(LAPSE_GLOBAL, text))
    STEP("begin", begin_or_end(true, number))
    STEP("end", begin_or_end(false, 0))
    STEP("add", TRACE_COUNTER_DELTA("sum", number))
    STEP("set", TRACE_COUNTER_VALUE("level", number))
    STEP("skip", skip_a_scope())
    STEP("wide", use_wide_names())
    STEP("null", use_null_names())
    STEP("port-records", port_records = number)
    STEP("poll", lapse_port_poll())
    STEP("flush", lapse_port_flush())
    STEP("disable", lapse_recording_disable())
    STEP("enable", lapse_recording_enable())
    STEP("stop", lapse_recording_stop())
    STEP("dump", fwrite(port.buffer, 1, port.buffer_bytes, stdout))
    abort();
}

int main(int count, char **arguments)
{
    if (count != 5)
        abort();
    port.tick_bits = (uint32_t)strtoul(arguments[1], NULL, 10);
    port.buffer_bytes = strtoul(arguments[2], NULL, 10);
    port.block_bytes = strtoul(arguments[3], NULL, 10);
    port.write = strcmp(arguments[4], "serial") == 0 ? send : NULL;
    port.buffer = malloc(port.buffer_bytes);
    port.ticks = ticks;
    port.context = context;
    port.critical_enter = mask;
    port.critical_leave = unmask;
    port.allocate = malloc;

    TRACE_MARKER("too early");
    lapse_port_poll();
    int status = lapse_port_start(&port);
    if (status != 0)
        return -status;
    if (lapse_port_start(&port) != -16)
        abort();
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = 0;
        char *text = line + strcspn(line, " ");
        if (*text)
            *text++ = 0;
        take(line, text);
    }
    return (int)masks;
}
