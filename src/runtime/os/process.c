/* Processes on Linux. */
#include "runtime/os/process.h"

#include "runtime/os/file.h"
#include "runtime/os/memory.h"

#include <errno.h>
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

#if __has_include(<sys/single_threaded.h>) && defined(__GLIBC__)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

enum { STAT_PARENT_FIELD = 4, STAT_START_FIELD = 22, ENVIRONMENT_BYTES = 2 << 20 };

/* The environment that a process started with, as /proc gives it: each variable ends with a zero byte. */
struct first_environment {
    char *text; /* a mapping of ENVIRONMENT_BYTES, or NULL */
    size_t bytes;
};

static struct first_environment read_environment(const char *path)
{
    char *text = lapse_os_map(ENVIRONMENT_BYTES);
    return (struct first_environment){ text, text ? lapse_os_read_text(path, text, ENVIRONMENT_BYTES) : 0 };
}

static const char *find_variable(struct first_environment all, const char *name)
{
    size_t name_bytes = strlen(name);
    for (size_t at = 0; at < all.bytes; at += strlen(all.text + at) + 1)
        if (strncmp(all.text + at, name, name_bytes) == 0 && all.text[at + name_bytes] == '=')
            return all.text + at + name_bytes + 1;
    return NULL;
}

/* A program's .preinit_array, and an allocator that it calls, run before libc has set `environ`. */
static bool is_before_libc(void)
{
    return !environ && !(program_invocation_name && *program_invocation_name);
}

static const char *setting_before_libc(const char *name)
{
    static struct first_environment own;
    if (!own.text && !getauxval(AT_SECURE))
        own = read_environment("/proc/self/environ");
    return find_variable(own, name);
}

const char *lapse_os_setting(const char *name)
{
    const char *value = is_before_libc() ? setting_before_libc(name) : secure_getenv(name);
    return value && *value ? value : NULL;
}

void lapse_os_setting_pass_on(const char *name, const char *value)
{
    if (is_before_libc())
        return;
    size_t name_bytes = strlen(name), count = 0;
    for (; environ && environ[count]; count++)
        if (strncmp(environ[count], name, name_bytes) == 0 && environ[count][name_bytes] == '=')
            break;
    bool is_new = !environ || !environ[count];
    if (is_new ? !IS_SINGLE_THREADED : strcmp(environ[count] + name_bytes + 1, value) == 0)
        return;
    char *variable = lapse_os_keep(name_bytes + 1 + strlen(value) + 1);
    char **table = is_new ? lapse_os_keep((count + 2) * sizeof *table) : environ;
    if (!variable || !table)
        return;
    stpcpy(stpcpy(stpcpy(variable, name), "="), value);
    if (is_new && count)
        memcpy(table, environ, count * sizeof *table);
    table[count] = variable;
    /* libc copies a table that isn't its own before it adds to it. */
    if (is_new)
        environ = table;
}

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
    return lineage;
}

bool lapse_os_started_with(uint32_t process_id, const char *name, const char *value)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/environ", process_id);
    struct first_environment all = read_environment(path);
    const char *tail = find_variable(all, name);
    bool found =
        tail && *tail && strlen(tail) <= strlen(value) && strcmp(value + strlen(value) - strlen(tail), tail) == 0;
    lapse_os_unmap(all.text, ENVIRONMENT_BYTES);
    return found;
}

void lapse_os_boot_id(char id[LAPSE_OS_BOOT_ID_BYTES])
{
    lapse_os_read_text("/proc/sys/kernel/random/boot_id", id, LAPSE_OS_BOOT_ID_BYTES);
}

/* A number that no other namespace has while this one lasts, or 0. */
static uint64_t namespace_id(const char *link)
{
    struct stat status;
    return stat(link, &status) == 0 ? status.st_ino : 0;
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

bool lapse_os_monotonic_offset(int64_t *offset_ns)
{
    /* The file describes the namespace of the process's next children, which is its own unless it has unshared. */
    if (namespace_id("/proc/self/ns/time") != namespace_id("/proc/self/ns/time_for_children"))
        return false;
    /* Its first line is "monotonic SECONDS NANOSECONDS". A kernel with no time namespaces has no such file. */
    char text[128], *rest;
    lapse_os_read_text("/proc/self/timens_offsets", text, sizeof text);
    int64_t seconds = strtoll(text + strcspn(text, " "), &rest, 10);
    *offset_ns = seconds * 1000000000 + strtoll(rest, NULL, 10);
    return true;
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
