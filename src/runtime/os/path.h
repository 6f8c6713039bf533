/* Names in the file system. Calls that return an int give a negative errno value on failure. They may change errno. */
#ifndef LAPSE_OS_PATH_H
#define LAPSE_OS_PATH_H

#include <stdbool.h>

enum { LAPSE_PATH_BYTES = 4096 };

int lapse_os_path_join(char out[LAPSE_PATH_BYTES], const char *folder, const char *name);

/* A hidden neighbour: for a/trace.lapse, a/.trace.lapse.SUFFIX. */
int lapse_os_path_beside(char out[LAPSE_PATH_BYTES], const char *path, const char *suffix);

/* A numbered neighbour: for trace.lapse and the extension .lapse, trace.1.lapse. */
int lapse_os_path_numbered(char out[LAPSE_PATH_BYTES], const char *path, const char *extension, unsigned number);

int lapse_os_path_absolute(char out[LAPSE_PATH_BYTES], const char *path);

/* What a symbolic link holds. */
int lapse_os_path_of_link(char out[LAPSE_PATH_BYTES], const char *link);

/* Returns what is there, following links. A broken link, or a folder that can't be read, is LAPSE_OS_OTHER. */
enum lapse_os_path_kind { LAPSE_OS_MISSING, LAPSE_OS_FILE, LAPSE_OS_FOLDER, LAPSE_OS_OTHER };
int lapse_os_path_kind(const char *path);

int lapse_os_path_rename(const char *from, const char *to);
int lapse_os_path_remove_file(const char *path);
int lapse_os_path_make_folder(const char *path);
void lapse_os_path_remove_folder(const char *path);

/* One of the names in a folder. */
struct lapse_os_entry {
    int folder;
    const char *name;
    void *context; /* the caller's */
};

/* Whether `test` holds for any entry of the folder. It stops at the first that passes. */
bool lapse_os_path_any_entry(const char *path, bool (*test)(struct lapse_os_entry entry), void *context);

/* Whether any process holds a lapse_os_file_lock() on that file. */
bool lapse_os_entry_is_locked(struct lapse_os_entry entry);
/* Whether none does. Both are false for a file that can't be tested. */
bool lapse_os_path_is_unlocked(const char *path);

#endif
