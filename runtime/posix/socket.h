/* Sockets. None reaches the host: a peer is another socket of this process, or a symbolic one. */
#ifndef KLEE_POSIX_SOCKET_H
#define KLEE_POSIX_SOCKET_H

#include "queue.h"

#include <sys/socket.h>

struct Address {
  struct sockaddr_storage storage;
  /* Zero for none. */
  unsigned size;
};

struct Socket {
  /* First, as in every endpoint. NULL until a stream is connected. */
  struct Queue *incoming;
  /* For a stream: NULL if what is sent goes to a symbolic peer, which ignores it. */
  struct Queue *outgoing;
  /* For datagrams: the other half of a socket pair. */
  struct Socket *partner;
  int domain, type;
  struct Address local, remote;
  bool is_listening, is_closed, has_stopped_reading, has_stopped_writing;
  /* Connections that wait to be accepted, oldest first. */
  struct Socket *backlog;
  struct Option *options;
  struct Socket *next;
};

/* What the --sym-sockets peers send: one object for each connection or datagram, in order. */
struct SymbolicPeers {
  char **messages;
  int count, used;
  size_t size;
};
extern struct SymbolicPeers symbolic_peers SHARED(symbolic_peers);

static inline bool has_symbolic_peer(void) { return symbolic_peers.used < symbolic_peers.count; }

static inline bool is_stream(const struct Socket *socket) { return socket->type == SOCK_STREAM; }

extern const struct Operations socket_operations SHARED(socket_operations);

long find_socket(int descriptor, struct Socket **socket) SHARED(find_socket);
long import_address(const struct Socket *socket, const void *from, unsigned size,
                    struct Address *address) SHARED(import_address);
void export_address(const struct Address *address, void *to, unsigned *size) SHARED(export_address);
/* The loopback address of the domain, with a port not used before. */
struct Address fresh_address(int domain) SHARED(fresh_address);
void bind_if_unbound(struct Socket *socket) SHARED(bind_if_unbound);
/* The open socket of the same kind as `like` that is bound to the address, or NULL. */
struct Socket *socket_bound_to(const struct Socket *like, const struct Address *address)
    SHARED(socket_bound_to);

#endif
