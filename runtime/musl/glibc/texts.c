/* The texts of signals, and of the errors of getaddrinfo and regcomp. */
#include "texts.h"
#include <netdb.h>
#include <regex.h>

size_t strlcpy(char *to, const char *from, size_t size);

TEXT_TABLE(signal_text, SIGNAL)
TEXT_TABLE(address_error_text, ADDRESS_ERROR)
TEXT_TABLE(regex_error_text, REGEX_ERROR)

char *strsignal(int number) {
  static char unknown[UNKNOWN_TEXT_SIZE];
  char *text = signal_text(number);
  return text ? text : unknown_text(unknown, "Unknown signal ", number);
}

const char *gai_strerror(int number) {
  const char *text = address_error_text(-number);
  return text ? text : "Unknown error";
}

size_t regerror(int number, const regex_t *pattern, char *buffer, size_t size) {
  (void)pattern;
  const char *text = regex_error_text(number);
  if (!text)
    klee_abort();
  return strlcpy(buffer, text, size) + 1;
}
