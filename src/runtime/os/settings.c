/* The environment's variables, which os/process.h declares. */
#include "runtime/os/file.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>) && defined(__GLIBC__)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

enum { ENVIRONMENT_BYTES = 2 << 20 };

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
