/* An MPI program in which rank 2 has the most work, and only rank 0 writes. */
#include <lapse/trace.h>

#if __has_include(<mpi.h>)
#include <mpi.h>
#else /* for the linters, which need no MPI */
enum { MPI_COMM_WORLD };
int MPI_Comm_rank(int group, int *rank);
int MPI_Init(int *count, char ***arguments);
int MPI_Finalize(void);
#endif

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    uint64_t now_ns = lapse_now();
    lapse_interval_record("solve", NULL, now_ns - (rank == 2 ? 5000 : 1000), now_ns);
    if (rank == 0) {
        TRACE_SCOPE("write");
    }
    return MPI_Finalize();
}
