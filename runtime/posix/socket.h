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
  /* NULL until a stream is connected. */
  struct Queue *incoming;
  /* For a stream: NULL if what is sent goes to a symbolic peer, which ignores it. */
  struct Queue *outgoing;
  /* The other half of a socket pair, or of a connection between the program's own sockets. */
  struct Socket *partner;
  int domain, type;
  struct Address local, remote;
  bool is_listening, is_closed, has_stopped_reading, has_stopped_writing;
  /* Whether a connect has given EINPROGRESS, and no later one the outcome. */
  bool is_connecting;
  /* An errno that the next call reports. */
  int error;
  /* SO_RCVTIMEO and SO_SNDTIMEO; 0 for no limit. */
  Time receive_timeout, send_timeout;
  /* Connections that wait to be accepted, oldest first. */
  struct Socket *backlog;
  struct Option *options;
  /* Where a symbolic peer's stream is cut, and how much of it has been read. */
  struct Cuts cuts;
  size_t received;
  struct Socket *next;
};

/* What the --sym-sockets peers send: one object for each connection or datagram, in order. */
struct SymbolicPeers {
  char **messages;
  int count, used;
  size_t size;
  /* Each one's length, if that is symbolic; and the cuts of all, `cuts.count` for each. */
  const unsigned *lengths;
  struct Cuts cuts;
};
extern struct SymbolicPeers symbolic_peers KERNEL(symbolic_peers);

static inline bool has_symbolic_peer(void) { return symbolic_peers.used < symbolic_peers.count; }

static inline size_t next_message_size(void) {
  const unsigned *lengths = symbolic_peers.lengths;
  return lengths ? smaller(lengths[symbolic_peers.used], symbolic_peers.size) : symbolic_peers.size;
}

static inline bool is_stream(const struct Socket *socket) { return socket->type == SOCK_STREAM; }

/* What Linux buffers by default, roughly: it also counts its own records. */
enum { UNIX_CAPACITY = 208 << 10, INTERNET_CAPACITY = 2 << 20 };

/* The pending error as -errno, which is then no longer pending; or 0. */
static inline long take_error(struct Socket *socket) {
  long error = -socket->error;
  socket->error = 0;
  return error;
}

/* For a call with these MSG_* flags, under one of the socket's timeouts. */
static inline struct Patience patience_for(const struct File *file, int flags, Time timeout) {
  return (struct Patience){(file->flags & O_NONBLOCK) | (flags & MSG_DONTWAIT),
                           fork_on(timeout == 0) ? NEVER : elapsed() + timeout};
}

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
