/* An annotated allocator that, like one that holds a lock, can't be entered twice. */
#include <lapse/lapse.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes); /* NOLINT: glibc's name */

__attribute__((visibility("default"))) void *malloc(size_t bytes)
{
    static volatile bool is_inside;
    if (is_inside)
        _exit(3);
    is_inside = true;
    lapse_mark(LAPSE_GLOBAL, bytes == 12345 ? "ours" : "other");
    is_inside = false;
    return __libc_malloc(bytes);
}

int main(void)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer); /* for the tool, which prints */
    void *volatile memory = malloc(12345);
    free(memory);
    return 0;
}
