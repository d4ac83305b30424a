/* Preloaded into a replayed program to play the peers of --sym-sockets.
 *
 * As in the model, every internet address is this machine's: the program is bound and connected to
 * the loopback address only, where each peer is a real socket that sends its message and stops. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "waiting.h"

enum { FIRST_SPARE_DESCRIPTOR = 500, PORT_COUNT = 1 << 16 };

struct Address {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
  };
  socklen_t size;
};

/* The messages lie one after another in a file. Each has the number of its pieces and the offset at
 * which each ends, all in 32 bits, and then its bytes. */
static int messages = -1, peer_count, peers_used;
static off_t next_message;
/* For each port that the program asked for, the one that it got, in network order. */
static in_port_t granted_ports[PORT_COUNT];
/* For each of the program's sockets: the peer that waits to be accepted, or that gets its
 * datagrams. Zero for none. */
static int peer_of[FIRST_SPARE_DESCRIPTOR];
static bool is_server;

bool has_served_all(void) { return is_server && peers_used == peer_count; }

__attribute__((constructor)) static void find_messages(void) {
  const char *description = getenv("KLEE_REPLAY_PEERS");
  if (!description || sscanf(description, "%d %d", &messages, &peer_count) != 2)
    peer_count = 0;
}

static int option_of(int descriptor, int name) {
  int value = -1;
  getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
  return value;
}

static bool is_tracked(int descriptor) { return (unsigned)descriptor < FIRST_SPARE_DESCRIPTOR; }

static bool is_internet(int descriptor, const struct sockaddr *name, socklen_t size) {
  return is_tracked(descriptor) && name && size >= sizeof(struct sockaddr_in) &&
         (name->sa_family == AF_INET || name->sa_family == AF_INET6) &&
         name->sa_family == option_of(descriptor, SO_DOMAIN);
}

/* Both families keep the port in the same place. */
static in_port_t port_in(const struct sockaddr *name) {
  return ((const struct sockaddr_in *)name)->sin_port;
}

static struct Address loopback(int family, in_port_t port) {
  if (family == AF_INET6)
    return (struct Address){.v6 = {AF_INET6, port, .sin6_addr = IN6ADDR_LOOPBACK_INIT},
                            .size = sizeof(struct sockaddr_in6)};
  return (struct Address){.v4 = {AF_INET, port, {htonl(INADDR_LOOPBACK)}, {0}},
                          .size = sizeof(struct sockaddr_in)};
}

static struct Address address_of(int descriptor) {
  struct Address address = {.size = sizeof address.storage};
  getsockname(descriptor, &address.any, &address.size);
  return address.any.sa_family == AF_UNIX ? address
                                          : loopback(address.any.sa_family, address.v4.sin_port);
}

static int bind_to(int descriptor, struct Address address) {
  return syscall(SYS_bind, descriptor, &address.any, address.size);
}

static int connect_to(int descriptor, struct Address address) {
  return syscall(SYS_connect, descriptor, &address.any, address.size);
}

static int move_aside(int descriptor) {
  int spare = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
  close(descriptor);
  return spare;
}

static int new_peer(int like) {
  int family = option_of(like, SO_DOMAIN);
  int peer = move_aside(socket(family, option_of(like, SO_TYPE), 0));
  if (family != AF_UNIX)
    bind_to(peer, loopback(family, 0));
  return peer;
}

struct Message {
  /* The peer's socket, and a copy of the program's if there are several pieces. */
  int peer, receiver;
  unsigned piece_count, *ends;
  char *bytes;
};

/* Not from the heap, where a sanitizer would look for leaks. */
static void *reserve(size_t size) {
  return mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *take_from_file(size_t size) {
  void *bytes = reserve(size);
  if (pread(messages, bytes, size, next_message) != (ssize_t)size)
    abort();
  next_message += size;
  return bytes;
}

static void send_piece(const struct Message *message, unsigned piece) {
  size_t start = piece ? message->ends[piece - 1] : 0, size = message->ends[piece] - start;
  if (send(message->peer, message->bytes + start, size, MSG_DONTWAIT | MSG_NOSIGNAL) !=
      (ssize_t)size)
    fputs("KLEE-REPLAY: WARNING: a peer could not send its whole message\n", stderr);
  if (piece + 1 == message->piece_count && option_of(message->peer, SO_TYPE) == SOCK_STREAM)
    shutdown(message->peer, SHUT_WR);
}

/* Sends each piece but the first once the program has read the one before. */
static void *send_later_pieces(void *argument) {
  const struct Message *message = argument;
  for (unsigned piece = 1; piece < message->piece_count; piece++) {
    int unread;
    do
      usleep(1000);
    while (ioctl(message->receiver, FIONREAD, &unread) == 0 && unread > 0);
    send_piece(message, piece);
  }
  close(message->receiver);
  return NULL;
}

static void send_next_message(int peer, int receiver) {
  struct Message *message = reserve(sizeof *message);
  message->peer = peer;
  message->piece_count = *(unsigned *)take_from_file(sizeof(unsigned));
  message->ends = take_from_file(message->piece_count * sizeof(unsigned));
  message->bytes = take_from_file(message->ends[message->piece_count - 1]);
  peers_used++;
  /* A datagram is never cut. */
  if (option_of(peer, SO_TYPE) != SOCK_STREAM) {
    message->ends += message->piece_count - 1;
    message->piece_count = 1;
  }
  if (message->piece_count > 1)
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  send_piece(message, 0);
  if (message->piece_count == 1)
    return;
  message->receiver = fcntl(receiver, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
  /* The program's signals must not come to this thread. */
  sigset_t all, old;
  pthread_t sender;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  if (pthread_create(&sender, NULL, send_later_pieces, message) == 0)
    pthread_detach(sender);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/* The first datagram socket to have an address gets all the messages that are left. */
static int datagram_peer(int descriptor) {
  if (address_of(descriptor).v4.sin_port == 0)
    bind_to(descriptor, address_of(descriptor));
  else if (peer_of[descriptor])
    return peer_of[descriptor];
  int peer = peer_of[descriptor] = new_peer(descriptor);
  connect_to(peer, address_of(descriptor));
  while (peers_used < peer_count)
    send_next_message(peer, descriptor);
  return peer;
}

int bind(int descriptor, const struct sockaddr *name, socklen_t size) {
  if (!is_internet(descriptor, name, size))
    return syscall(SYS_bind, descriptor, name, size);
  /* The model lets a program have a privileged port. */
  if (bind_to(descriptor, loopback(name->sa_family, port_in(name))) != 0 &&
      (errno != EACCES || bind_to(descriptor, loopback(name->sa_family, 0)) != 0))
    return -1;
  in_port_t granted = address_of(descriptor).v4.sin_port;
  granted_ports[granted] = granted_ports[port_in(name) ? port_in(name) : granted] = granted;
  peer_of[descriptor] = 0;
  if (option_of(descriptor, SO_TYPE) == SOCK_DGRAM) {
    is_server = true;
    datagram_peer(descriptor);
  }
  return 0;
}

/* A peer connects ahead of time, so that poll sees it, but takes its message only when accepted. */
static void send_peer_to(int listener) {
  peer_of[listener] = peers_used < peer_count ? new_peer(listener) : 0;
  if (peer_of[listener])
    connect_to(peer_of[listener], address_of(listener));
}

/* The peers that wait at other listeners have no message left to send. */
static void withdraw_peers(void) {
  for (int listener = 0; is_tracked(listener); listener++) {
    if (!peer_of[listener] || option_of(listener, SO_ACCEPTCONN) != 1)
      continue;
    if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 0) == 1)
      close(syscall(SYS_accept4, listener, NULL, NULL, 0));
    close(peer_of[listener]);
    peer_of[listener] = 0;
  }
}

int listen(int descriptor, int backlog) {
  bool was_listening = option_of(descriptor, SO_ACCEPTCONN) == 1;
  if (syscall(SYS_listen, descriptor, backlog) != 0)
    return -1;
  if (is_tracked(descriptor) && !was_listening)
    send_peer_to(descriptor);
  is_server = true;
  return 0;
}

static bool has_timeout(int descriptor) {
  struct timeval span = {0, 0};
  getsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &span, &(socklen_t){sizeof span});
  return span.tv_sec || span.tv_usec;
}

int accept4(int listener, struct sockaddr *name, socklen_t *size, int flags) {
  bool would_wait = option_of(listener, SO_ACCEPTCONN) == 1 &&
                    !(fcntl(listener, F_GETFL) & O_NONBLOCK) && !has_timeout(listener) &&
                    poll(&(struct pollfd){listener, POLLIN, 0}, 1, 0) == 0;
  /* A signal is taken to restart the call. */
  while (would_wait && peers_used == peer_count)
    would_wait = !await_or_exit(&(struct pollfd){listener, POLLIN, 0}, 1, NULL);
  int accepted = syscall(SYS_accept4, listener, name, size, flags);
  if (accepted >= 0 && is_tracked(listener) && peer_of[listener] && peers_used < peer_count) {
    send_next_message(peer_of[listener], accepted);
    send_peer_to(listener);
    if (peers_used == peer_count)
      withdraw_peers();
  }
  return accepted;
}

int accept(int listener, struct sockaddr *name, socklen_t *size) {
  return accept4(listener, name, size, 0);
}

static int connect_to_peer(int descriptor) {
  if (peers_used == peer_count) {
    errno = ECONNREFUSED;
    return -1;
  }
  int listener = new_peer(descriptor), flags = fcntl(descriptor, F_GETFL);
  syscall(SYS_listen, listener, 1);
  fcntl(descriptor, F_SETFL, flags & ~O_NONBLOCK);
  int result = connect_to(descriptor, address_of(listener));
  fcntl(descriptor, F_SETFL, flags);
  if (result == 0)
    send_next_message(move_aside(syscall(SYS_accept4, listener, NULL, NULL, 0)), descriptor);
  close(listener);
  return result;
}

/* The program's own socket on that port, or else the peer of its datagrams. */
static struct Address destination(int descriptor, const struct sockaddr *name) {
  in_port_t own = granted_ports[port_in(name)];
  return own ? loopback(name->sa_family, own) : address_of(datagram_peer(descriptor));
}

int connect(int descriptor, const struct sockaddr *name, socklen_t size) {
  if (!is_internet(descriptor, name, size))
    return syscall(SYS_connect, descriptor, name, size);
  if (option_of(descriptor, SO_TYPE) == SOCK_STREAM && !granted_ports[port_in(name)])
    return connect_to_peer(descriptor);
  return connect_to(descriptor, destination(descriptor, name));
}

ssize_t sendto(int descriptor, const void *bytes, size_t count, int flags,
               const struct sockaddr *name, socklen_t size) {
  if (!is_internet(descriptor, name, size) || option_of(descriptor, SO_TYPE) != SOCK_DGRAM)
    return syscall(SYS_sendto, descriptor, bytes, count, flags, name, size);
  struct Address address = destination(descriptor, name);
  return syscall(SYS_sendto, descriptor, bytes, count, flags, &address.any, address.size);
}

ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags) {
  struct msghdr redirected = *message;
  struct Address address;
  if (is_internet(descriptor, message->msg_name, message->msg_namelen) &&
      option_of(descriptor, SO_TYPE) == SOCK_DGRAM) {
    address = destination(descriptor, message->msg_name);
    redirected.msg_name = &address.any;
    redirected.msg_namelen = address.size;
  }
  return syscall(SYS_sendmsg, descriptor, &redirected, flags);
}
