#include "runtime/os/socket.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_WAIT_SECONDS = 60 };

/* Room for one descriptor. */
union passed_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static int open_socket(const char *name, bool listens)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    size_t name_bytes = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, name_bytes);
    socklen_t bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name_bytes);
    int descriptor = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    const struct timeval patience = { .tv_sec = MOST_WAIT_SECONDS };
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (listens ? bind(descriptor, (struct sockaddr *)&address, bytes) == 0 && listen(descriptor, SOMAXCONN) == 0
                : connect(descriptor, (struct sockaddr *)&address, bytes) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int lapse_os_socket_listen(const char *name)
{
    return open_socket(name, true);
}

bool lapse_os_socket_send(int connection, struct lapse_os_bytes message, int descriptor)
{
    union passed_descriptor passed = { .bytes = { 0 } };
    passed.header =
        (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS };
    memcpy(passed.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
    struct iovec part = { (void *)message.start, message.count };
    struct msghdr header = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &passed, .msg_controllen = sizeof passed
    };
    return sendmsg(connection, &header, MSG_NOSIGNAL) == (ssize_t)message.count;
}

int lapse_os_socket_receive(int connection, void *message, size_t bytes)
{
    union passed_descriptor passed = { .bytes = { 0 } };
    struct iovec part = { message, bytes };
    struct msghdr header = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &passed, .msg_controllen = CMSG_LEN(sizeof(int))
    };
    ssize_t got = recvmsg(connection, &header, MSG_CMSG_CLOEXEC);
    int descriptor = -1;
    if (got >= 0 && passed.header.cmsg_type == SCM_RIGHTS && passed.header.cmsg_len == CMSG_LEN(sizeof(int)))
        memcpy(&descriptor, passed.bytes + CMSG_LEN(0), sizeof descriptor);
    if (descriptor < 0 || got == (ssize_t)bytes)
        return descriptor;
    close(descriptor);
    return -1;
}

struct lapse_os_bytes lapse_os_socket_ask(const char *name, struct lapse_os_bytes question, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    int connection = file < 0 ? -1 : open_socket(name, false);
    bool is_sent = connection >= 0 && lapse_os_socket_send(connection, question, file);
    int answer = is_sent ? lapse_os_socket_receive(connection, &(char){ 0 }, 1) : -1;
    struct stat status = { 0 };
    void *pages = answer >= 0 && fstat(answer, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, answer, 0)
                      : MAP_FAILED;
    const int descriptors[] = { file, connection, answer };
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    return pages == MAP_FAILED ? (struct lapse_os_bytes){ 0 }
                               : (struct lapse_os_bytes){ pages, (size_t)status.st_size };
}
