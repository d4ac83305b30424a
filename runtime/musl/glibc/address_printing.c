/* The text of IP and Ethernet addresses. */
#include "libc/engine.h"
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ether.h>
#include <stdio.h>
#include <string.h>

static void print_ipv4(char *text, const unsigned char *bytes) {
  sprintf(text, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

static void print_ipv6(char *text, const unsigned char *bytes) {
  /* The first of the longest runs of two or more zero groups is left out. */
  int gap_start = -1, gap_length = 1;
  for (int group = 0, run = 0; group < 8; group++) {
    run = fork_on(bytes[2 * group] | bytes[2 * group + 1]) ? 0 : run + 1;
    if (run > gap_length)
      gap_start = group + 1 - run, gap_length = run;
  }
  bool ends_in_ipv4 = !gap_start && (gap_length == 6 ||
                                     (gap_length == 5 && fork_on((bytes[10] & bytes[11]) == 0xff)));
  for (int group = 0; group < 8; group++) {
    if (group == gap_start) {
      group += gap_length - 1;
      text = stpcpy(text, group == 7 ? "::" : ":");
      continue;
    }
    if (group)
      *text++ = ':';
    if (group == 6 && ends_in_ipv4)
      return print_ipv4(text, bytes + 12);
    text += sprintf(text, "%x", bytes[2 * group] << 8 | bytes[2 * group + 1]);
  }
}

const char *inet_ntop(int family, const void *address, char *buffer, socklen_t size) {
  char text[INET6_ADDRSTRLEN];
  if (family != AF_INET && family != AF_INET6) {
    errno = EAFNOSUPPORT;
    return NULL;
  }
  (family == AF_INET ? print_ipv4 : print_ipv6)(text, address);
  if (strlen(text) < size)
    return strcpy(buffer, text);
  errno = ENOSPC;
  return NULL;
}

char *ether_ntoa_r(const struct ether_addr *address, char *text) {
  const uint8_t *bytes = address->ether_addr_octet;
  sprintf(text, "%x:%x:%x:%x:%x:%x", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5]);
  return text;
}

char *ether_ntoa(const struct ether_addr *address) {
  static char text[3 * ETH_ALEN];
  return ether_ntoa_r(address, text);
}
