/* zlib passes on what isn't gzipped as it is. */
#include "tool/read/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BUFFER_BYTES = 64 << 10 };

bool input_open(struct import_input *input, struct import *import, int descriptor)
{
    *input = (struct import_input){ .import = import };
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return import_fail(import, "cannot read %s: %s.", import->path, g_strerror(errno));
    lseek(copy, 0, SEEK_SET);
    input->file = gzdopen(copy, "rb");
    if (!input->file) {
        close(copy);
        return memory_fail(&import->error);
    }
    gzbuffer(input->file, BUFFER_BYTES);
    return true;
}

bool input_read(struct import_input *input, GString *bytes, size_t wanted)
{
    struct import *import = input->import;
    size_t kept = bytes->len;
    /* The string doubles, and what it holds may be one value, which is copied as it is parsed. */
    if (!import_goes_on(import) || !memory_allows(4 * (kept + wanted), &import->error))
        return false;
    int got = gzread(input->file, g_string_set_size(bytes, kept + wanted)->str + kept, (unsigned)wanted);
    g_string_set_size(bytes, kept + (size_t)MAX(got, 0));
    int status;
    gzerror(input->file, &status);
    input->is_cut |= status == Z_BUF_ERROR;
    if (status == Z_MEM_ERROR)
        return memory_fail(&import->error);
    return status == Z_OK || status == Z_BUF_ERROR ||
           import_fail(import, "cannot read %s: %s. Get a sound copy of it.", import->path,
                       status == Z_ERRNO ? g_strerror(errno) : "its gzip data is damaged");
}

void input_close(struct import_input *input)
{
    g_clear_pointer(&input->file, gzclose);
}
