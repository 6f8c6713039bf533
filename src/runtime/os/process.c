/* Processes on Linux. */
#include "runtime/os/process.h"

#include "runtime/os/file.h"

#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { STAT_PARENT_FIELD = 4, STAT_START_FIELD = 22, NS_PER_SECOND = 1000000000 };

uint32_t lapse_os_process_id(void)
{
    return (uint32_t)getpid();
}

uint32_t lapse_os_parent_id(void)
{
    return (uint32_t)getppid();
}

void lapse_os_host_name(char name[LAPSE_OS_HOST_NAME_BYTES])
{
    struct utsname system = { 0 };
    uname(&system);
    snprintf(name, LAPSE_OS_HOST_NAME_BYTES, "%s", system.nodename);
}

static uint64_t mix(uint64_t state, uint64_t more)
{
    state = (state ^ more) * 0x9E3779B97F4A7C15U;
    return state ^ state >> 29;
}

uint64_t lapse_os_random(void)
{
    uint64_t number = 0;
    struct timespec now = { 0 };
    clock_gettime(CLOCK_REALTIME, &now);
    /* Early in boot there are no random bytes, and the time and the process have to do. */
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) < 0)
        number = (uintptr_t)&number;
    return mix(mix(mix(number, (uint64_t)now.tv_sec), (uint64_t)now.tv_nsec), (uint64_t)getpid());
}

/* A number that no other namespace has while this one lasts, or 0. */
static uint64_t namespace_id(const char *link)
{
    struct stat status;
    return stat(link, &status) == 0 ? status.st_ino : 0;
}

/* Gives how far this process's time namespace sets that clock ahead. Returns false if that can't be known. */
static bool read_time_offset(const char *clock, int64_t *offset_ns)
{
    /* The file describes the namespace of the process's next children, which is its own unless it has unshared. */
    if (namespace_id("/proc/self/ns/time") != namespace_id("/proc/self/ns/time_for_children"))
        return false;
    /* Its lines are "CLOCK SECONDS NANOSECONDS". A kernel with no time namespaces has no such file. */
    char text[128];
    lapse_os_read_text("/proc/self/timens_offsets", text, sizeof text);
    char *at = strstr(text, clock);
    *offset_ns = at ? strtoll(at + strlen(clock), &at, 10) * NS_PER_SECOND : 0;
    *offset_ns += at ? strtoll(at, NULL, 10) : 0;
    return true;
}

bool lapse_os_monotonic_offset(int64_t *offset_ns)
{
    return read_time_offset("monotonic", offset_ns);
}

struct lapse_os_lineage lapse_os_lineage(uint32_t process_id)
{
    char text[512];
    char path[32] = "/proc/self/stat";
    if (process_id)
        snprintf(path, sizeof path, "/proc/%" PRIu32 "/stat", process_id);
    lapse_os_read_text(path, text, sizeof text);
    struct lapse_os_lineage lineage = { .id = (uint32_t)strtoul(text, NULL, 10) };
    /* The second field is the name, in brackets, and may hold anything. */
    const char *at = strrchr(text, ')');
    for (int field = 3; at && (at = strchr(at + 1, ' ')) && field <= STAT_START_FIELD; field++) {
        if (field == STAT_PARENT_FIELD)
            lineage.parent_id = (uint32_t)strtoul(at, NULL, 10);
        if (field == STAT_START_FIELD)
            lineage.start_time = strtoull(at, NULL, 10);
    }
    /* The kernel gives it by the reader's time namespace, in clock ticks. */
    int64_t offset_ns;
    if (lineage.id && read_time_offset("boottime", &offset_ns))
        lineage.start_time -= (uint64_t)(offset_ns / (NS_PER_SECOND / sysconf(_SC_CLK_TCK)));
    return lineage;
}

void lapse_os_boot_id(char id[LAPSE_OS_BOOT_ID_BYTES])
{
    lapse_os_read_text("/proc/sys/kernel/random/boot_id", id, LAPSE_OS_BOOT_ID_BYTES);
}

uint64_t lapse_os_process_id_namespace(void)
{
    return namespace_id("/proc/self/ns/pid");
}

uint64_t lapse_os_birth_id(uint32_t process_id)
{
    struct lapse_os_lineage lineage = lapse_os_lineage(process_id);
    char path[32], boot_id[LAPSE_OS_BOOT_ID_BYTES];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/ns/pid", lineage.id);
    lapse_os_boot_id(boot_id);
    uint64_t id = mix(mix(mix(0, lineage.id), lineage.start_time), namespace_id(path));
    for (const char *at = boot_id; *at; at++)
        id = mix(id, (uint8_t)*at);
    return lineage.id ? id | 1 : 0;
}

uint64_t lapse_os_process_key(bool is_forked)
{
    struct lapse_os_lineage lineage = lapse_os_lineage(0);
    if (is_forked && !lineage.id)
        return lapse_os_random() | 1;
    /* The kernel gives each exec 16 random bytes. libc's guards come from them, so only a lossy digest is used. */
    uint64_t words[2] = { 0 };
    const void *bytes = (const void *)getauxval(AT_RANDOM);
    if (bytes)
        memcpy(words, bytes, sizeof words);
    uint32_t image = (uint32_t)mix(mix(0, words[0]), words[1]);
    uint64_t key = mix(mix(image, lineage.start_time), lapse_os_process_id_namespace());
    return mix(key, (uint64_t)lapse_os_process_id() << 32 | lineage.id) | 1;
}

size_t lapse_os_command(char *command, size_t capacity)
{
    size_t bytes = lapse_os_read_text("/proc/self/cmdline", command, capacity);
    return bytes && !command[bytes - 1] ? bytes - 1 : bytes;
}

static struct stat error_file;

void lapse_os_warn_prepare(void)
{
    fstat(STDERR_FILENO, &error_file);
}

static bool can_warn(void)
{
    struct stat now;
    /* Writing to a pipe that has no reader would raise SIGPIPE. */
    struct pollfd pipe = { .fd = STDERR_FILENO };
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == error_file.st_dev && now.st_ino == error_file.st_ino &&
           poll(&pipe, 1, 0) == 0;
}

void lapse_os_warn(const char *format, ...)
{
    char line[1024] = "lapse: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7F)
            line[length] = '?';
    line[length++] = '\n';
    if (can_warn())
        lapse_os_write(STDERR_FILENO, line, length);
}
