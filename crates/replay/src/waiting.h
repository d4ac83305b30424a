/* What peers.c and waiting.c ask of each other. */
#include <poll.h>
#include <signal.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Whether the program has opened a socket for peers to come to, and the last of them has come. */
bool has_served_all(void);

/* Waits until a descriptor is ready, or gives false with EINTR. Once the program has nothing else to
 * do either, it exits. `mask` is as for ppoll. */
bool await_or_exit(struct pollfd *descriptors, nfds_t count, const sigset_t *mask);

#pragma GCC visibility pop
