/* The texts of signals, and of the errors of getaddrinfo. */
#include "texts.h"
#include <netdb.h>

TEXT_TABLE(signal_text, SIGNAL)
TEXT_TABLE(address_error_text, ADDRESS_ERROR)

char *strsignal(int number) {
  static char unknown[UNKNOWN_TEXT_SIZE];
  char *text = signal_text(number);
  return text ? text : unknown_text(unknown, "Unknown signal ", number);
}

const char *gai_strerror(int number) {
  const char *text = address_error_text(-number);
  return text ? text : "Unknown error";
}
