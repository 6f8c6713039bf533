/* Messages that carry a descriptor, between processes of one host. These may change errno, and raise no signal. */
#ifndef LAPSE_OS_SOCKET_H
#define LAPSE_OS_SOCKET_H

#include "runtime/os/file.h"

/* Listens at a name in the abstract namespace. Returns the socket, or -1. */
int lapse_os_socket_listen(const char *name);

bool lapse_os_socket_send(int connection, struct lapse_os_bytes message, int descriptor);

/* Returns the descriptor that came with a message of exactly that size, or -1. */
int lapse_os_socket_receive(int connection, void *message, size_t bytes);

/* Sends the question to whoever listens at `name`, with the file at `path`, and waits up to a minute for a file in
 * answer. Returns a private mapping of that, for lapse_os_unmap(); or one with a NULL start. */
struct lapse_os_bytes lapse_os_socket_ask(const char *name, struct lapse_os_bytes question, const char *path);

#endif
