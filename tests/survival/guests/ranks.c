/* An MPI program in which rank 2 has the most work, and only rank 0 writes. */
#include <lapse/trace.h>

#include <stdlib.h>

/* Declared here, so that the linters need no MPI. */
int MPI_Init(int *count, char ***arguments);
int MPI_Finalize(void);

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    const char *text = getenv("OMPI_COMM_WORLD_RANK");
    long rank = text ? strtol(text, NULL, 10) : 0;
    uint64_t now_ns = lapse_now();
    lapse_interval_record("solve", NULL, now_ns - (rank == 2 ? 5000 : 1000), now_ns);
    if (rank == 0) {
        TRACE_SCOPE("write");
    }
    return MPI_Finalize();
}
