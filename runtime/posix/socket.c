/* Making, naming and connecting sockets. */
#include "socket.h"
#include "tree.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>

enum { SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC, FIRST_FREE_PORT = 40000 };

struct Option {
  int level, name;
  struct Option *next;
  unsigned size;
  char value[32];
};

static struct Socket *sockets KERNEL(sockets);

long find_socket(int descriptor, struct Socket **socket) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  *socket = file->node->endpoint;
  return file->node->operations == &socket_operations ? 0 : -ENOTSOCK;
}

static struct Queue *new_queue(const struct Socket *socket, int writers) {
  struct Queue *queue = keep(sizeof *queue);
  queue->capacity = socket->domain == AF_UNIX ? UNIX_CAPACITY : INTERNET_CAPACITY;
  queue->readers = 1;
  queue->writers = writers;
  return queue;
}

static struct Socket *new_socket(int domain, int type) {
  struct Socket *socket = keep(sizeof *socket);
  socket->domain = each_value(domain);
  socket->type = each_value(type);
  if (!is_stream(socket))
    socket->incoming = new_queue(socket, 1);
  socket->next = sockets;
  return sockets = socket;
}

static struct Node *node_for(struct Socket *socket) {
  struct Node *node = new_node(S_IFSOCK | 0777, &socket_operations);
  node->endpoint = socket;
  return node;
}

static long check_kind(int domain, int type, int protocol) {
  if ((domain != AF_UNIX) & (domain != AF_INET) & (domain != AF_INET6)) {
    __klee_unmodelled("socket domains other than Unix, IPv4 and IPv6");
    return -EAFNOSUPPORT;
  }
  if ((type != SOCK_STREAM) & (type != SOCK_DGRAM)) {
    __klee_unmodelled("socket types other than stream and datagram");
    return -ESOCKTNOSUPPORT;
  }
  int usual = choose(type == SOCK_STREAM, IPPROTO_TCP, IPPROTO_UDP);
  return (protocol == 0) | ((domain != AF_UNIX) & (protocol == usual)) ? 0 : -EPROTONOSUPPORT;
}

long __klee_sys_socket(int domain, int type, int protocol) {
  TRY(check_kind(domain, type & ~SOCKET_FLAGS, protocol));
  struct Socket *socket = new_socket(domain, type & ~SOCKET_FLAGS);
  __klee_hold_fixed("a network with only the prompt peers of --sym-sockets");
  return open_node(node_for(socket), O_RDWR | (type & SOCKET_FLAGS));
}

static struct Address unspecified_address(int domain) {
  unsigned size = domain == AF_INET    ? sizeof(struct sockaddr_in)
                  : domain == AF_INET6 ? sizeof(struct sockaddr_in6)
                                       : sizeof(sa_family_t);
  return (struct Address){{.ss_family = domain}, size};
}

/* Both internet families keep the port in the same place. */
static in_port_t *port_of(const struct Address *address) {
  return &((struct sockaddr_in *)&address->storage)->sin_port;
}

struct Address fresh_address(int domain) {
  static in_port_t next_port KERNEL(next_port) = FIRST_FREE_PORT;
  struct Address address = unspecified_address(domain);
  if (domain == AF_INET)
    ((struct sockaddr_in *)&address.storage)->sin_addr.s_addr = __builtin_bswap32(INADDR_LOOPBACK);
  if (domain == AF_INET6)
    ((struct sockaddr_in6 *)&address.storage)->sin6_addr.s6_addr[15] = 1;
  if (domain != AF_UNIX)
    *port_of(&address) = __builtin_bswap16(next_port++);
  return address;
}

void bind_if_unbound(struct Socket *socket) {
  if (!socket->local.size)
    socket->local = fresh_address(socket->domain);
}

static void join(struct Socket *first, struct Socket *second) {
  bind_if_unbound(first);
  bind_if_unbound(second);
  first->remote = second->local;
  second->remote = first->local;
  first->partner = second;
  second->partner = first;
  if (is_stream(first)) {
    first->incoming = second->outgoing = new_queue(first, 1);
    second->incoming = first->outgoing = new_queue(second, 1);
  }
}

long __klee_sys_socketpair(int domain, int type, int protocol, int *descriptors) {
  TRY(check_kind(domain, type & ~SOCKET_FLAGS, protocol));
  if (domain != AF_UNIX)
    return -EOPNOTSUPP;
  struct Socket *first = new_socket(domain, type & ~SOCKET_FLAGS);
  struct Socket *second = new_socket(domain, first->type);
  join(first, second);
  int flags = O_RDWR | (type & SOCKET_FLAGS);
  return open_pair((struct Node *[]){node_for(first), node_for(second)}, (int[]){flags, flags},
                   descriptors);
}

long import_address(const struct Socket *socket, const void *from, unsigned size,
                    struct Address *address) {
  unsigned needed = unspecified_address(socket->domain).size;
  if ((size < needed) | (size > sizeof address->storage))
    return -EINVAL;
  if (!from)
    return -EFAULT;
  *address = (struct Address){.size = socket->domain == AF_UNIX ? size : needed};
  memcpy(&address->storage, from, address->size);
  return address->storage.ss_family == socket->domain ? 0 : -EAFNOSUPPORT;
}

void export_address(const struct Address *address, void *to, unsigned *size) {
  if (to && size) {
    memcpy(to, &address->storage, smaller(*size, address->size));
    *size = address->size;
  }
}

/* Every internet address counts as this machine's, so the port alone decides. */
static bool same_address(int domain, const struct Address *left, const struct Address *right) {
  if (domain != AF_UNIX)
    return *port_of(left) == *port_of(right);
  const char *left_path = ((struct sockaddr_un *)&left->storage)->sun_path;
  const char *right_path = ((struct sockaddr_un *)&right->storage)->sun_path;
  /* A name in the abstract name space starts with a NUL. */
  bool is_abstract = left_path[0] == 0;
  return (left->size > sizeof(sa_family_t)) & (left_path[0] == right_path[0]) &&
         same_name(name_of(left_path + is_abstract), name_of(right_path + is_abstract));
}

struct Socket *socket_bound_to(const struct Socket *like, const struct Address *address) {
  for (struct Socket *socket = sockets; socket; socket = socket->next)
    if (!socket->is_closed && socket->local.size && socket->domain == like->domain &&
        socket->type == like->type && !(is_stream(socket) && socket->incoming) &&
        same_address(socket->domain, &socket->local, address))
      return socket;
  return NULL;
}

/* The name of the file that stands for a Unix address. It is empty for any other address. */
static const char *file_name_of(int domain, const struct Address *address) {
  return domain == AF_UNIX ? ((const struct sockaddr_un *)&address->storage)->sun_path : "";
}

static long make_socket_file(const char *name) {
  struct Place place;
  TRY(find_place(AT_FDCWD, name, KEEP_LAST_LINK, &place));
  if (place.node)
    return -EADDRINUSE;
  return create_node(&place, S_IFSOCK | 0777, device_operations(&(struct stat){0}));
}

long __klee_sys_bind(int descriptor, const void *name, unsigned size) {
  struct Socket *socket;
  struct Address address;
  TRY(find_socket(descriptor, &socket));
  TRY(import_address(socket, name, size, &address));
  if (socket->local.size)
    return -EINVAL;
  if (socket->domain != AF_UNIX) {
    struct Address fresh = fresh_address(socket->domain);
    *port_of(&address) = choose(*port_of(&address) == 0, *port_of(&fresh), *port_of(&address));
  }
  const char *file_name = file_name_of(socket->domain, &address);
  if (file_name[0])
    TRY(make_socket_file(file_name));
  else if (socket_bound_to(socket, &address))
    return -EADDRINUSE;
  socket->local = address;
  return 0;
}

long __klee_sys_listen(int descriptor) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if (!is_stream(socket))
    return -EOPNOTSUPP;
  if (socket->incoming || (socket->domain == AF_UNIX && !socket->local.size))
    return -EINVAL;
  bind_if_unbound(socket);
  socket->is_listening = true;
  return 0;
}

/* The peer sends its bytes at once and then shuts its side down. */
static void connect_to_symbolic_peer(struct Socket *socket, struct Address address) {
  bind_if_unbound(socket);
  socket->remote = address;
  socket->incoming = new_queue(socket, 0);
  socket->incoming->end = next_message_size();
  socket->cuts = symbolic_peers.cuts;
  socket->cuts.offsets += symbolic_peers.used * socket->cuts.count;
  socket->incoming->bytes =
      (struct Bytes){symbolic_peers.messages[symbolic_peers.used++], symbolic_peers.size};
}

long __klee_sys_accept4(int descriptor, void *name, unsigned *size, int flags) {
  struct Socket *listener;
  TRY(find_socket(descriptor, &listener));
  if (!listener->is_listening || flags & ~SOCKET_FLAGS)
    return -EINVAL;
  struct Patience patience = patience_for(file_of(descriptor), 0, listener->receive_timeout);
  while (!listener->backlog && !has_symbolic_peer()) {
    TRY(block(patience, AWAIT_OUTSIDE));
    if (!listener->is_listening)
      return -EINVAL;
  }
  struct Socket *socket = listener->backlog;
  if (socket) {
    listener->backlog = socket->backlog;
    socket->backlog = NULL;
  } else {
    socket = new_socket(listener->domain, SOCK_STREAM);
    socket->local = listener->local;
    connect_to_symbolic_peer(socket, fresh_address(socket->domain));
  }
  export_address(&socket->remote, name, size);
  return open_node(node_for(socket), O_RDWR | flags);
}

long __klee_sys_accept(int descriptor, void *name, unsigned *size) {
  return __klee_sys_accept4(descriptor, name, size, 0);
}

static void connect_to_listener(struct Socket *socket, struct Socket *listener,
                                struct Address address) {
  struct Socket *accepted = new_socket(socket->domain, SOCK_STREAM);
  accepted->local = socket->domain == AF_UNIX ? listener->local : address;
  join(socket, accepted);
  while (listener->backlog)
    listener = listener->backlog;
  listener->backlog = accepted;
  notify_threads();
}

long __klee_sys_connect(int descriptor, const void *name, unsigned size) {
  struct Socket *socket;
  struct Address address;
  TRY(find_socket(descriptor, &socket));
  TRY(import_address(socket, name, size, &address));
  if (socket->is_connecting) {
    socket->is_connecting = false;
    return socket->incoming || socket->error ? take_error(socket) : -ECONNABORTED;
  }
  if (is_stream(socket) && (socket->incoming || socket->is_listening))
    return -EISCONN;
  struct Socket *other = socket_bound_to(socket, &address);
  /* The C library tries local services such as nscd, which must not use up a symbolic peer. */
  const char *file_name = file_name_of(socket->domain, &address);
  if (file_name[0])
    TRY(find_node(AT_FDCWD, file_name, 0, &(struct Node *){NULL}));
  if (!other && socket->domain == AF_UNIX)
    return -ECONNREFUSED;
  if (!is_stream(socket)) {
    bind_if_unbound(socket);
    socket->remote = address;
    return 0;
  }
  /* The peers of --sym-sockets answer at once, in replay too. */
  if (!other && symbolic_peers.count > 0) {
    if (!has_symbolic_peer())
      return -ECONNREFUSED;
    connect_to_symbolic_peer(socket, address);
    return 0;
  }
  if (other && other->is_listening)
    connect_to_listener(socket, other, address);
  else
    socket->error = ECONNREFUSED;
  if (socket->domain == AF_UNIX || !(file_of(descriptor)->flags & O_NONBLOCK))
    return take_error(socket);
  socket->is_connecting = true;
  return -EINPROGRESS;
}

long __klee_sys_getsockname(int descriptor, void *name, unsigned *size) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  struct Address address = socket->local.size ? socket->local : unspecified_address(socket->domain);
  export_address(&address, name, size);
  return 0;
}

long __klee_sys_getpeername(int descriptor, void *name, unsigned *size) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if (!socket->remote.size)
    return -ENOTCONN;
  export_address(&socket->remote, name, size);
  return 0;
}

static long set_timeout(Time *timeout, const struct timeval *span, unsigned size) {
  if (size < sizeof *span)
    return -EINVAL;
  Time deadline = deadline_after_timeval(span);
  if (deadline < 0)
    return -EDOM;
  *timeout = deadline - elapsed();
  return 0;
}

/* Whether the option is modelled, or changes only what the model's network never does. */
static bool is_accounted_for(int level, int name) {
  bool is_general = (name == SO_RCVTIMEO) | (name == SO_SNDTIMEO) | (name == SO_REUSEADDR) |
                    (name == SO_KEEPALIVE) | (name == SO_BROADCAST) | (name == SO_PRIORITY);
  bool is_tcp = (name == TCP_NODELAY) | (name == TCP_KEEPIDLE) | (name == TCP_KEEPINTVL) |
                (name == TCP_KEEPCNT) | (name == TCP_QUICKACK);
  return ((level == SOL_SOCKET) & is_general) | ((level == IPPROTO_TCP) & is_tcp) |
         ((level == IPPROTO_IP) & ((name == IP_TOS) | (name == IP_TTL)));
}

/* Options are remembered, to be read back. Only the timeouts have an effect. */
long __klee_sys_setsockopt(int descriptor, int level, int name, const void *value, unsigned size) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  if (value && (level == SOL_SOCKET) & ((name == SO_RCVTIMEO) | (name == SO_SNDTIMEO)))
    TRY(set_timeout(name == SO_RCVTIMEO ? &socket->receive_timeout : &socket->send_timeout, value,
                    size));
  if (!is_accounted_for(level, name))
    __klee_unmodelled("the effect of this socket option");
  struct Option *option = keep(sizeof *option);
  *option = (struct Option){level, name, socket->options, smaller(size, sizeof option->value), {0}};
  if (value)
    memcpy(option->value, value, option->size);
  socket->options = option;
  return 0;
}

static int initial_option(struct Socket *socket, int level, int name) {
  switch (level == SOL_SOCKET ? name : 0) {
  case SO_TYPE:
    return socket->type;
  case SO_DOMAIN:
    return socket->domain;
  case SO_ACCEPTCONN:
    return socket->is_listening;
  case SO_ERROR:
    return -take_error(socket);
  case SO_RCVBUF:
  case SO_SNDBUF:
    return UNIX_CAPACITY;
  default:
    return 0;
  }
}

long __klee_sys_getsockopt(int descriptor, int level, int name, void *value, unsigned *size) {
  struct Socket *socket;
  TRY(find_socket(descriptor, &socket));
  const struct Option *option = socket->options;
  while (option && (option->level != level) | (option->name != name))
    option = option->next;
  int initial = initial_option(socket, level, name);
  *size = smaller(*size, option ? option->size : sizeof initial);
  memcpy(value, option ? (const void *)option->value : &initial, *size);
  return 0;
}
