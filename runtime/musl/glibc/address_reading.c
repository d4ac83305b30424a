/* IPv4 addresses in their old notations, and Ethernet addresses. */
#include "libc/characters.h"
#include "libc/engine.h"
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ether.h>
#include <stdlib.h>

/* Up to four numbers, of which the last fills the rest. Anything may follow a space. */
int inet_aton(const char *text, struct in_addr *address) {
  uint32_t bits = 0;
  for (int shift = 24; IS_DIGIT(*text); shift -= 8) {
    int error = errno;
    char *end;
    unsigned long long number = strtoull(text, &end, 0);
    errno = error;
    if (*end != '.') {
      if ((number >> 8 >> shift != 0) | !((*end == '\0') | IS_SPACE(*end)))
        return 0;
      if (address)
        address->s_addr = htonl(bits | number);
      return 1;
    }
    if (!shift || number > 0xff)
      return 0;
    bits |= number << shift;
    text = end + 1;
  }
  return 0;
}

/* Up to four bytes, which go to the low end. */
in_addr_t inet_network(const char *text) {
  uint32_t bits = 0;
  for (int count = 0; count < 4; count++) {
    bool has_digits = fork_on(*text == '0');
    text += has_digits;
    unsigned base = has_digits ? 8 : 10;
    if (fork_on((*text | 0x20) == 'x'))
      base = 16, has_digits = false, text++;
    uint32_t number = 0;
    for (; is_digit_in(*text, base); has_digits = true)
      number = number * base + digit_value(*text++);
    if (!has_digits || number > 0xff)
      break;
    bits = bits << 8 | number;
    if (*text != '.') {
      while (IS_SPACE(*text))
        text++;
      return *text ? INADDR_NONE : bits;
    }
    text++;
  }
  return INADDR_NONE;
}

/* How many bits of an address name the host, by its class. */
static int host_bits(uint32_t bits) { return IN_CLASSA(bits) ? 24 : IN_CLASSB(bits) ? 16 : 8; }

in_addr_t inet_netof(struct in_addr address) {
  return ntohl(address.s_addr) >> host_bits(ntohl(address.s_addr));
}

in_addr_t inet_lnaof(struct in_addr address) {
  return ntohl(address.s_addr) & ~(-1u << host_bits(ntohl(address.s_addr)));
}

struct in_addr inet_makeaddr(in_addr_t network, in_addr_t host) {
  int shift = network < 128 ? 24 : network < 1 << 16 ? 16 : network < 1 << 24 ? 8 : 0;
  return (struct in_addr){htonl(network << shift | (shift ? host & ~(-1u << shift) : host))};
}

struct ether_addr *ether_aton_r(const char *text, struct ether_addr *address) {
  for (int index = 0; index < ETH_ALEN; index++) {
    bool is_last = index == ETH_ALEN - 1;
    if (!IS_XDIGIT(*text))
      return NULL;
    unsigned byte = digit_value(*text++);
    if (is_last ? (*text != '\0') & !IS_SPACE(*text) : *text != ':') {
      if (!IS_XDIGIT(*text))
        return NULL;
      byte = 16 * byte + digit_value(*text++);
      if (!is_last && *text != ':')
        return NULL;
    }
    address->ether_addr_octet[index] = byte;
    text++;
  }
  return address;
}

struct ether_addr *ether_aton(const char *text) {
  static struct ether_addr address;
  return ether_aton_r(text, &address);
}

in_addr_t inet_addr(const char *text) {
  struct in_addr address;
  return inet_aton(text, &address) ? address.s_addr : INADDR_NONE;
}

ALIAS(__inet_aton, inet_aton);
