/* Who this process is, what it was asked to do, and how it speaks to its user. These may change errno. */
#ifndef LAPSE_OS_PROCESS_H
#define LAPSE_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An environment variable, or NULL if it is unset or empty, or the program is set-uid. */
const char *lapse_os_setting(const char *name);

/* Sets a variable for the programs that this one starts, without calling the program's allocator. A variable that
 * is not yet there is added only while the process has one thread, since another might be adding its own. */
void lapse_os_setting_pass_on(const char *name, const char *value);

uint32_t lapse_os_process_id(void);
uint32_t lapse_os_parent_id(void);

/* Terminated; empty if unknown. */
enum { LAPSE_OS_HOST_NAME_BYTES = 65 };
void lapse_os_host_name(char name[LAPSE_OS_HOST_NAME_BYTES]);

/* Not for secrets. */
uint64_t lapse_os_random(void);

/* Its ids are those of /proc, which may belong to an outer pid namespace. */
struct lapse_os_lineage {
    uint32_t id;
    uint32_t parent_id;
    uint64_t start_time; /* with the id, it tells apart every process since boot */
};

/* Process 0 is the calling one. Gives zeros if the process is gone, or /proc is missing. */
struct lapse_os_lineage lapse_os_lineage(uint32_t process_id);

/* A number that tells that process, or with 0 the calling one, from all others on any machine, and that an exec keeps.
 * It is 0 if /proc won't say. */
uint64_t lapse_os_birth_id(uint32_t process_id);

/* Equal for processes to which a process id means the same; or 0. */
uint64_t lapse_os_process_id_namespace(void);

/* Whether that process started with `name` set to `value`, or to a tail of it. */
bool lapse_os_started_with(uint32_t process_id, const char *name, const char *value);

/* Terminated; empty if unknown. */
enum { LAPSE_OS_BOOT_ID_BYTES = 37 };
void lapse_os_boot_id(char id[LAPSE_OS_BOOT_ID_BYTES]);

/* The same for each copy of the library in a process, and different after a fork or an exec. Never 0.
 * Without /proc, children in pid namespaces of their own look alike, so with `is_forked` it is then random. */
uint64_t lapse_os_process_key(bool is_forked);

/* Gives how far this process's time namespace sets CLOCK_MONOTONIC ahead. Returns false if that can't be known. */
bool lapse_os_monotonic_offset(int64_t *offset_ns);

/* Its arguments, with a zero byte between them. Returns their length. */
size_t lapse_os_command(char *command, size_t capacity);

/* Remembers which file standard error is. If the program later uses that number for another file, warnings stay out of
 * it. */
void lapse_os_warn_prepare(void);
void lapse_os_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
