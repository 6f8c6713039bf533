/* The system call is made directly, since write() is a cancellation point. */
#include "runtime/os/log.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* More in a row than any signal would cause: a sandbox is refusing the call with EINTR. */
enum { MOST_INTERRUPTIONS = 10000 };

void lapse_os_log(const char *bytes, size_t count)
{
    for (size_t done = 0, interruptions = 0; done < count;) {
        long written = syscall(SYS_write, STDERR_FILENO, bytes + done, count - done);
        if (written > 0)
            done += (size_t)written;
        else if (!written || errno != EINTR || interruptions++ == MOST_INTERRUPTIONS)
            return;
    }
}
