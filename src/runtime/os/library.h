/* Shared libraries. The loader allocates and takes a lock of its own, so a signal handler can't call these. */
#ifndef LAPSE_OS_LIBRARY_H
#define LAPSE_OS_LIBRARY_H

/* Returns the library if it loads and has `symbol`; or else NULL, with the reason in `*error`. It stays loaded. */
void *lapse_os_library_open(const char *path, const char *symbol, const char **error);

/* Returns NULL if there is no such symbol. */
void *lapse_os_library_find(void *library, const char *symbol);

#endif
