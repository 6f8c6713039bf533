/* zlib's files, as stdio streams. */
#include "tool/output/gzip.h"

#include <unistd.h>
#include <zlib.h>

static ssize_t write_some(void *file, const char *bytes, size_t count)
{
    return (ssize_t)gzfwrite(bytes, 1, count, file);
}

static int close_file(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *gzip_stream(FILE *target)
{
    gzFile file = gzdopen(dup(fileno(target)), "wb1");
    return file ? fopencookie(file, "w", (cookie_io_functions_t){ .write = write_some, .close = close_file }) : NULL;
}
