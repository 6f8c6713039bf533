/* Emits scopes enough for several Arrow batches. With an argument, prints the sizes of the structs that Python
 * declares. */
#include <lapse/report_arrow.h>
#include <lapse/trace.h>

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        printf("%zu %zu %zu %zu\n", sizeof(struct lapse_report_options), sizeof(struct lapse_report_table),
               sizeof(struct ArrowArrayStream), sizeof(struct ArrowSchema));
    for (int i = 0; i < 250000; i++) {
        TRACE_SCOPE("step");
        TRACE_SCOPE_DYNAMIC(i < 150000 ? "early" : "a name that is longer than most");
    }
    return 0;
}
