/* Only a process that has a controlling terminal can open /dev/tty. */
#include "runtime/os/terminal.h"

#include <fcntl.h>
#include <unistd.h>

bool lapse_os_has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}
