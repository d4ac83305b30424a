/* Sending and receiving on sockets. */
#include "socket.h"

#include <poll.h>

enum { LARGEST_DATAGRAM = 65507 };

/* Comes before each datagram in a queue. */
struct Envelope {
  size_t size;
  struct Address sender;
};

static long post(struct Socket *receiver, struct Envelope envelope, const void *bytes) {
  TRY(add_to_queue(receiver->incoming, &envelope, sizeof envelope));
  return add_to_queue(receiver->incoming, bytes, envelope.size);
}

static long send_datagram(struct Socket *socket, const void *buffer, size_t count, const void *name,
                          unsigned name_size) {
  struct Address address = socket->remote;
  if (name)
    TRY(import_address(socket, name, name_size, &address));
  if (!address.size)
    return socket->domain == AF_UNIX ? -ENOTCONN : -EDESTADDRREQ;
  if (count > LARGEST_DATAGRAM)
    return -EMSGSIZE;
  bind_if_unbound(socket);
  struct Socket *receiver =
      socket->partner && !name ? socket->partner : socket_bound_to(socket, &address);
  if (receiver && !receiver->is_closed)
    return post(receiver, (struct Envelope){count, socket->local}, buffer);
  return socket->domain == AF_UNIX ? -ECONNREFUSED : (long)count;
}

static long send_stream(struct Socket *socket, const void *buffer, size_t count,
                        bool is_nonblocking) {
  if (!socket->incoming && socket->domain == AF_UNIX)
    return -ENOTCONN;
  if (!socket->incoming || socket->has_stopped_writing)
    return -EPIPE;
  if (socket->outgoing)
    return write_queue(socket->outgoing, buffer, count, is_nonblocking);
  return count;
}

static bool is_nonblocking(const struct File *file, int flags) {
  return (file->flags & O_NONBLOCK) | (flags & MSG_DONTWAIT);
}

static long send_on(struct File *file, const void *buffer, size_t count, int flags,
                    const void *name, unsigned name_size) {
  struct Socket *socket = file->node->endpoint;
  if (!is_stream(socket))
    return send_datagram(socket, buffer, count, name, name_size);
  long result = send_stream(socket, buffer, count, is_nonblocking(file, flags));
  return flags & MSG_NOSIGNAL ? result : signal_if_broken(result);
}

static bool expects_symbolic_datagram(const struct Socket *socket) {
  return !is_stream(socket) && socket->domain != AF_UNIX && socket->local.size &&
         has_symbolic_peer();
}

/* Returns the datagram's whole size, which may be more than was stored. */
static long receive_datagram(struct File *file, void *buffer, size_t count, int flags,
                             struct Address *sender) {
  struct Socket *socket = file->node->endpoint;
  struct Queue *queue = socket->incoming;
  while (queued_size(queue) == 0) {
    if (expects_symbolic_datagram(socket)) {
      struct Address peer = socket->remote.size ? socket->remote : fresh_address(socket->domain);
      TRY(post(socket, (struct Envelope){symbolic_peers.size, peer},
               symbolic_peers.messages[symbolic_peers.used++]));
    } else {
      TRY(block(is_nonblocking(file, flags), AWAIT_OUTSIDE));
    }
  }
  struct Envelope envelope;
  peek_queue(queue, &envelope, sizeof envelope);
  load_bytes(&queue->bytes, queue->start + sizeof envelope, buffer, smaller(count, envelope.size));
  if (!(flags & MSG_PEEK))
    drop_from_queue(queue, sizeof envelope + envelope.size);
  *sender = envelope.sender;
  return envelope.size;
}

static long receive_stream(struct File *file, void *buffer, size_t count, int flags) {
  struct Socket *socket = file->node->endpoint;
  if (!socket->incoming)
    return socket->domain == AF_UNIX ? -EINVAL : -ENOTCONN;
  if (!socket->has_stopped_reading)
    TRY(await_bytes(socket->incoming, is_nonblocking(file, flags)));
  count = peek_queue(socket->incoming, buffer, count);
  if (!(flags & MSG_PEEK))
    drop_from_queue(socket->incoming, count);
  return count;
}

struct Received {
  struct Address sender;
  size_t stored;
  bool is_cut;
};

static long receive_on(struct File *file, void *buffer, size_t count, int flags,
                       struct Received *received) {
  *received = (struct Received){0};
  long size = is_stream(file->node->endpoint)
                  ? receive_stream(file, buffer, count, flags)
                  : receive_datagram(file, buffer, count, flags, &received->sender);
  TRY(size);
  received->stored = smaller(size, count);
  received->is_cut = (size_t)size > count;
  return choose(flags & MSG_TRUNC, size, received->stored);
}

long __klee_sys_sendto(int descriptor, const void *buffer, unsigned long count, int flags,
                       const void *name, unsigned name_size) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if (call_fails(FAIL_WRITE))
    return -EIO;
  return send_on(file_of(descriptor), buffer, count, flags, name, name_size);
}

long __klee_sys_sendmsg(int descriptor, const struct msghdr *message, int flags) {
  long size = vector_size(message->msg_iov, message->msg_iovlen);
  TRY(size);
  if (message->msg_controllen) {
    __klee_unmodelled("ancillary data on sockets");
    return -EOPNOTSUPP;
  }
  char *bytes = gather(message->msg_iov, message->msg_iovlen, size);
  long result =
      __klee_sys_sendto(descriptor, bytes, size, flags, message->msg_name, message->msg_namelen);
  free(bytes);
  return result;
}

static long receive_from(int descriptor, void *buffer, size_t count, int flags,
                         struct Received *received) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if (call_fails(FAIL_READ))
    return -EIO;
  return receive_on(file_of(descriptor), buffer, count, flags, received);
}

long __klee_sys_recvfrom(int descriptor, void *buffer, unsigned long count, int flags, void *name,
                         unsigned *name_size) {
  struct Received received;
  long result = receive_from(descriptor, buffer, count, flags, &received);
  TRY(result);
  export_address(&received.sender, name, name_size);
  return result;
}

long __klee_sys_recvmsg(int descriptor, struct msghdr *message, int flags) {
  long size = vector_size(message->msg_iov, message->msg_iovlen);
  TRY(size);
  char *bytes = malloc(size);
  struct Received received;
  long result = receive_from(descriptor, bytes, size, flags, &received);
  if (result >= 0) {
    scatter(message->msg_iov, message->msg_iovlen, bytes, received.stored);
    export_address(&received.sender, message->msg_name, &message->msg_namelen);
    message->msg_controllen = 0;
    message->msg_flags = choose(received.is_cut, MSG_TRUNC, 0);
  }
  free(bytes);
  return result;
}

static void stop_writing(struct Socket *socket) {
  socket->has_stopped_writing = true;
  if (socket->outgoing)
    socket->outgoing->writers = 0;
}

long __klee_sys_shutdown(int descriptor, int how) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if ((how < SHUT_RD) | (how > SHUT_RDWR))
    return -EINVAL;
  if (!socket->remote.size)
    return -ENOTCONN;
  socket->has_stopped_reading |= how != SHUT_WR;
  if (how != SHUT_RD)
    stop_writing(socket);
  return 0;
}

static long read_socket(struct File *file, void *buffer, size_t count, long offset) {
  (void)offset;
  return certainly(count == 0) ? 0 : receive_on(file, buffer, count, 0, &(struct Received){0});
}

static long write_socket(struct File *file, const void *buffer, size_t count, long offset) {
  (void)offset;
  return send_on(file, buffer, count, 0, NULL, 0);
}

static int socket_events(struct File *file) {
  const struct Socket *socket = file->node->endpoint;
  if (socket->is_listening)
    return socket->backlog || has_symbolic_peer() ? POLLIN : 0;
  if (!socket->incoming)
    return POLLOUT | POLLHUP;
  bool has_ended = socket->incoming->writers == 0 || socket->has_stopped_reading;
  bool can_read =
      (queued_size(socket->incoming) > 0) | has_ended | expects_symbolic_datagram(socket);
  bool can_write = !socket->outgoing || queued_size(socket->outgoing) < QUEUE_CAPACITY;
  bool is_deserted = socket->domain == AF_UNIX && socket->outgoing && !socket->outgoing->readers;
  return choose(can_read, POLLIN, 0) | choose(can_write, POLLOUT, 0) | (has_ended ? POLLRDHUP : 0) |
         (has_ended && (socket->has_stopped_writing || is_deserted) ? POLLHUP : 0);
}

static void close_socket(struct File *file) {
  /* Connections that were never accepted go with their listener. */
  for (struct Socket *socket = file->node->endpoint; socket; socket = socket->backlog) {
    socket->is_closed = true;
    stop_writing(socket);
    if (socket->incoming)
      socket->incoming->readers = 0;
  }
}

const struct Operations socket_operations = {
    .read = read_socket,
    .write = write_socket,
    .events = socket_events,
    .close = close_socket,
    .transfers_whole = true,
};
