/* Sending and receiving on sockets. */
#include "socket.h"

#include <poll.h>

enum { LARGEST_UDP_DATAGRAM = 65507, LARGEST_UNIX_DATAGRAM = UNIX_CAPACITY - 32 };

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
  if (count > (socket->domain == AF_UNIX ? LARGEST_UNIX_DATAGRAM : LARGEST_UDP_DATAGRAM))
    return -EMSGSIZE;
  if (socket->has_stopped_writing)
    return -EPIPE;
  bind_if_unbound(socket);
  struct Socket *receiver =
      socket->partner && !name ? socket->partner : socket_bound_to(socket, &address);
  if (receiver && !receiver->is_closed)
    return post(receiver, (struct Envelope){count, socket->local}, buffer);
  return socket->domain == AF_UNIX ? -ECONNREFUSED : (long)count;
}

static void stop_writing(struct Socket *socket) {
  socket->has_stopped_writing = true;
  if (socket->outgoing)
    socket->outgoing->writers = 0;
}

static void reset(struct Socket *socket, int error) {
  socket->error = error;
  stop_writing(socket);
}

static long send_stream(struct Socket *socket, const void *buffer, size_t count,
                        struct Patience patience) {
  bool is_tcp = socket->domain != AF_UNIX;
  if (is_tcp)
    TRY(take_error(socket));
  else if (!socket->incoming)
    return -ENOTCONN;
  if (!socket->incoming || socket->has_stopped_writing)
    return -EPIPE;
  if (!socket->outgoing)
    return count;
  if (!is_tcp || socket->outgoing->readers > 0)
    return write_queue(socket->outgoing, buffer, count, patience);
  /* TCP learns that the peer has gone only from the answer to these bytes. */
  if (count > 0)
    reset(socket, EPIPE);
  return count;
}

static long check_flags(int flags) {
  if (!(flags & (MSG_OOB | MSG_ERRQUEUE)))
    return 0;
  __klee_unmodelled("urgent data and error queues of sockets");
  return -EOPNOTSUPP;
}

static long send_on(struct File *file, const void *buffer, size_t count, int flags,
                    const void *name, unsigned name_size) {
  check_output(&(struct iovec){(void *)buffer, count}, 1);
  struct Socket *socket = file->node->endpoint;
  TRY(check_flags(flags));
  if (!is_stream(socket))
    return send_datagram(socket, buffer, count, name, name_size);
  long result = send_stream(socket, buffer, count, patience_for(file, flags, socket->send_timeout));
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
  struct Patience patience = patience_for(file, flags, socket->receive_timeout);
  while (queued_size(queue) == 0) {
    if (socket->has_stopped_reading && !patience.is_nonblocking)
      return 0;
    if (expects_symbolic_datagram(socket)) {
      struct Address peer = socket->remote.size ? socket->remote : fresh_address(socket->domain);
      struct Envelope envelope = {next_message_size(), peer};
      TRY(post(socket, envelope, symbolic_peers.messages[symbolic_peers.used++]));
    } else {
      TRY(block(patience, AWAIT_OUTSIDE));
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
  struct Queue *queue = socket->incoming;
  if (!queue) {
    TRY(take_error(socket));
    return socket->domain == AF_UNIX ? -EINVAL : -ENOTCONN;
  }
  struct Patience patience = patience_for(file, flags, socket->receive_timeout);
  size_t done = 0;
  do {
    long error = await_bytes(queue, patience);
    if (error)
      return choose(done > 0, done, error);
    if (socket->error == ECONNRESET && done == 0 && queued_size(queue) == 0)
      return take_error(socket);
    if (socket->cuts.count && !(flags & MSG_WAITALL))
      count = up_to_cut(socket->cuts, socket->received, smaller(count, queued_size(queue)));
    size_t share = peek_queue(queue, (char *)buffer + done, count - done);
    if (flags & MSG_PEEK)
      return share;
    drop_from_queue(queue, share);
    socket->received += share;
    done += share;
  } while (fork_on(queue->writers > 0) && fork_on(flags & MSG_WAITALL) && done < count);
  return done;
}

struct Received {
  struct Address sender;
  size_t stored;
  bool is_cut;
};

static long receive_on(struct File *file, void *buffer, size_t count, int flags,
                       struct Received *received) {
  TRY(check_flags(flags));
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

static void stop_reading(struct Socket *socket) {
  socket->has_stopped_reading = true;
  if (!is_stream(socket) || !socket->incoming)
    return;
  socket->incoming->writers = 0;
  if (socket->domain == AF_UNIX)
    socket->incoming->readers = 0;
}

long __klee_sys_shutdown(int descriptor, int how) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if ((how < SHUT_RD) | (how > SHUT_RDWR))
    return -EINVAL;
  notify_threads();
  if (socket->is_listening) {
    if (how != SHUT_WR)
      socket->is_listening = false;
    return 0;
  }
  if (!socket->remote.size && socket->domain != AF_UNIX)
    return -ENOTCONN;
  if (how != SHUT_WR)
    stop_reading(socket);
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
  int failure = socket->error ? POLLIN | POLLERR : 0;
  if (!socket->incoming)
    return POLLOUT | POLLHUP | failure;
  bool has_ended = socket->incoming->writers == 0 || socket->has_stopped_reading;
  bool can_read =
      (queued_size(socket->incoming) > 0) | has_ended | expects_symbolic_datagram(socket);
  bool can_write = !socket->outgoing || queued_size(socket->outgoing) < socket->outgoing->capacity;
  bool is_deserted = socket->domain == AF_UNIX && socket->outgoing && !socket->outgoing->readers;
  return choose(can_read, POLLIN, 0) | choose(can_write, POLLOUT, 0) | (has_ended ? POLLRDHUP : 0) |
         (has_ended && (socket->has_stopped_writing || is_deserted) ? POLLHUP : 0) | failure;
}

/* Of datagrams, only the next one counts. */
static long unread_in_socket(struct File *file) {
  const struct Socket *socket = file->node->endpoint;
  if (!socket->incoming)
    return socket->is_listening ? -EINVAL : 0;
  if (is_stream(socket))
    return queued_size(socket->incoming);
  struct Envelope next = {.size = expects_symbolic_datagram(socket) ? next_message_size() : 0};
  peek_queue(socket->incoming, &next, sizeof next);
  return next.size;
}

static void close_socket(struct File *file) {
  /* Connections that were never accepted go with their listener. */
  for (struct Socket *socket = file->node->endpoint; socket; socket = socket->backlog) {
    if (is_stream(socket) && socket->partner && !socket->partner->is_closed &&
        (socket != file->node->endpoint || queued_size(socket->incoming) > 0))
      reset(socket->partner, ECONNRESET);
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
    .unread_size = unread_in_socket,
    .close = close_socket,
    .transfers_whole = true,
};
