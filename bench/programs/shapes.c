/* Traces of shapes that are hard on a reader.
 *
 *     shapes scopes COUNT     plain scopes
 *     shapes marked COUNT     the same and one NVTX mark, which gives the process a second stream
 *     shapes ranges COUNT     ranges that are all open at once */
#include <lapse/lapse.h>
#include <lapse/trace.h>
#include <nvtx3/nvToolsExt.h>

#include <stdlib.h>
#include <string.h>

int main(int argument_count, char **arguments)
{
    if (argument_count != 3)
        return 2;
    size_t count = strtoul(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "ranges") == 0) {
        lapse_range *ranges = calloc(count, sizeof *ranges);
        for (size_t i = 0; i < count; i++)
            ranges[i] = lapse_range_start(LAPSE_GLOBAL, "range");
        for (size_t i = 0; i < count; i++)
            lapse_range_end(ranges[i]);
        free(ranges);
        return 0;
    }
    if (strcmp(arguments[1], "marked") == 0)
        nvtxMarkA("mark");
    for (size_t i = 0; i < count; i++) {
        TRACE_SCOPE("scope");
    }
    return 0;
}
