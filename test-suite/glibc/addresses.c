/* The text of network addresses. Nothing here looks a name up or opens a socket. */
#include "case.h"
#include <arpa/inet.h>
#include <netinet/ether.h>

static char *address(const char *parts, int count, const char *separator) {
  char text[200] = "";
  while (count--) {
    const char *part = joined(parts, 1);
    for (int tries = 0; tries < 3 && !*part; tries++)
      part = joined(parts, 1 + !below(5));
    strcat(strcat(text, part), count ? separator : below(8) ? "" : joined(" |x|.|:", 2));
  }
  return strcpy(room(), text);
}

static void reading(void) {
  const char *text =
      address("0|1|1|2|10|127|255|255|256|01|08|0x7f|0x|x1|65535|16777216|4294967296",
              ONE_OF(1, 2, 3, 4, 4, 4, 5), ".");
  struct in_addr narrow = {7};
  CASE("inet_aton", say_text(text), NUMBER(inet_aton(text, &narrow)), NUMBER(narrow.s_addr),
       NUMBER(inet_addr(text)));
  CASE("inet_network", say_text(text), NUMBER(inet_network(text)));
  unsigned char *bytes = room();
  int result;
  CASE("inet_pton", say_text(text), NUMBER(result = inet_pton(AF_INET, text, bytes)),
       say_bytes(bytes, 4 * result));
  text = address("0|1|a|fF|ffff|12345|00001|g|:|1.2.3.4|1.2.3", between(2, 9), ":");
  CASE("inet_pton", say_text(text), NUMBER(result = inet_pton(AF_INET6, text, bytes)),
       say_bytes(bytes, 16 * result), NUMBER(inet_pton(AF_UNIX, text, bytes)));
  text = address("0|1|a|0F|ff|12|34|5|g", ONE_OF(5, 6, 6, 6, 7), ":");
  struct ether_addr *found;
  CASE("ether_aton", say_text(text), found = ether_aton(text), say_bytes(found, found ? 6 : 0),
       NUMBER(!ether_aton_r(text, room())));
}

static void printing(void) {
  uint16_t groups[8];
  for (int index = 0, zeros = below(9); index < 8; index++)
    groups[index] = index < zeros - 2 || below(2) ? 0 : ONE_OF(0xffff, 0x100, random_bits());
  size_t size = below(3) ? 64 : below(20);
  CASE("inet_ntop", say_bytes(groups, 16), NUMBER(size),
       TEXT(inet_ntop(AF_INET6, groups, room(), size)),
       TEXT(inet_ntop(AF_INET, groups + 6, room(), size)));
  struct in_addr narrow = {random_bits()};
  uint32_t network = random_bits() >> between(32, 63);
  CASE("inet_ntoa", TEXT(inet_ntoa(narrow)), NUMBER(inet_netof(narrow)), NUMBER(inet_lnaof(narrow)),
       NUMBER(network), NUMBER(inet_makeaddr(network, narrow.s_addr).s_addr));
  CASE("ether_ntoa", TEXT(ether_ntoa((void *)(groups + 5))),
       TEXT(ether_ntoa_r((void *)groups, room())));
}

static void run(void) { REPEAT(150) reading(), printing(); }
