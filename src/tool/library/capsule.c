/* Python may destroy a capsule while an exception is being raised, when no Python code may run. So the package, which
 * is otherwise all Python, gets its destructor from here. */
#include <lapse/report_arrow.h>

#include <stdlib.h>

/* The interpreter exports this. In any other host it is NULL. */
extern void *PyCapsule_GetPointer(void *capsule, const char *name) __attribute__((weak, visibility("default")));

void lapse_report_destroy_capsule(void *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer ? PyCapsule_GetPointer(capsule, "arrow_array_stream") : NULL;
    if (stream && stream->release)
        stream->release(stream);
    free(stream);
}
