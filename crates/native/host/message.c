/* Reads requests and writes replies. The engine is trusted to send well-formed ones. */
#include "host.h"
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct buffer request, reply;
static size_t taken;

void *extend(struct buffer *buffer, size_t length) {
  if (buffer->length + length > buffer->capacity) {
    buffer->capacity = 2 * buffer->capacity + length;
    buffer->start = __libc_realloc(buffer->start, buffer->capacity);
    if (!buffer->start)
      __builtin_trap();
  }
  buffer->length += length;
  return buffer->start + buffer->length - length;
}

static bool receive_all(int engine, char *next, size_t length) {
  while (length) {
    ssize_t count = recv(engine, next, length, 0);
    if (count < 0 && errno == EINTR)
      continue;
    if (count <= 0)
      return false;
    next += count;
    length -= count;
  }
  return true;
}

bool receive_request(int engine) {
  uint64_t length;
  request.length = taken = 0;
  return receive_all(engine, (char *)&length, sizeof length) &&
         receive_all(engine, extend(&request, length), length);
}

uint64_t take_word(void) {
  uint64_t word;
  memcpy(&word, request.start + taken, sizeof word);
  taken += sizeof word;
  return word;
}

struct bytes take_bytes(void) {
  size_t length = take_word();
  taken += length;
  return (struct bytes){request.start + taken - length, length};
}

void begin_reply(enum reply kind) {
  reply.length = 0;
  /* `send_reply` fills in the length and the denial. */
  put_word(0);
  put_word(0);
  put_word(kind);
}

void put_word(uint64_t word) { memcpy(extend(&reply, sizeof word), &word, sizeof word); }

void put_bytes(const void *start, size_t length) {
  put_word(length);
  memcpy(extend(&reply, length), start, length);
}

void send_reply(int engine) {
  uint64_t opening[] = {reply.length - sizeof *opening, take_denial()};
  memcpy(reply.start, opening, sizeof opening);
  for (size_t sent = 0; sent < reply.length;) {
    ssize_t count = send(engine, reply.start + sent, reply.length - sent, MSG_NOSIGNAL);
    if (count >= 0)
      sent += count;
    else if (errno != EINTR)
      _exit(0);
  }
}

enum { MOST_DESCRIPTORS = 4 };

bool send_descriptor(int socket, int descriptor) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  struct cmsghdr *header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

bool receive_descriptors(int socket, int *descriptors, size_t count) {
  char byte;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_DESCRIPTORS * sizeof *descriptors)];
  struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  if (recvmsg(socket, &message, 0) <= 0 || !CMSG_FIRSTHDR(&message))
    return false;
  memcpy(descriptors, CMSG_DATA(CMSG_FIRSTHDR(&message)), count * sizeof *descriptors);
  return true;
}
