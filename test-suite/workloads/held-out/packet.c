/* Symbolic lengths and offsets: the type-length-value options of a binary packet.
   The name's length is checked against the packet but not against the buffer it is copied to. */
#include <klee/klee.h>
#include <stdint.h>

#ifndef N
#define N 7
#endif
enum { END, PAD, PORT, TTL, NAME };
struct options {
  uint16_t port;
  uint8_t ttl, name[3];
};

static int parse(const uint8_t *p, unsigned size, struct options *out) {
  if (p[0] >> 4 != 1) return 1;
  int strict = p[0] & 1;
  for (unsigned at = 1; at < size;) {
    uint8_t type = p[at++];
    if (type == END) break;
    if (type == PAD) continue;
    if (at == size) return 2;
    unsigned length = p[at++];
    if (length > size - at) return 2;
    switch (type) {
    case PORT:
      if (length != 2) return 3;
      out->port = p[at] << 8 | p[at + 1];
      break;
    case TTL:
      if (length != 1 || p[at] == 0) return 3;
      out->ttl = p[at];
      break;
    case NAME:
      for (unsigned i = 0; i < length; i++) out->name[i] = p[at + i];
      break;
    default:
      if (strict) return 4;
    }
    at += length;
  }
  return 0;
}

int main(void) {
  uint8_t packet[N];
  klee_make_symbolic(packet, sizeof packet, "packet");
  struct options options = {.port = 8080, .ttl = 64};
  int error = parse(packet, sizeof packet, &options);
  if (error) return error;
  if (options.port < 1024) return 5;
  return 0;
}
