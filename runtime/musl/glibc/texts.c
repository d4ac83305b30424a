/* The texts of signals, and of the errors of the resolver. */
#include "texts.h"
#include <netdb.h>
#include <stdio.h>

TEXT_TABLE(signal_text, SIGNAL)
TEXT_TABLE(address_error_text, ADDRESS_ERROR)
TEXT_TABLE(host_error_text, HOST_ERROR)

char *strsignal(int number) {
  static char unknown[UNKNOWN_TEXT_SIZE];
  char *text = signal_text(number);
  return text ? text : unknown_text(unknown, "Unknown signal ", number);
}

const char *gai_strerror(int number) {
  const char *text = address_error_text(-number);
  return text ? text : "Unknown error";
}

const char *hstrerror(int number) {
  return number < 0 ? "Resolver internal error" : host_error_text(number) ?: host_error_text(NO_DATA + 1);
}

void psignal(int number, const char *prefix) {
  char unknown[UNKNOWN_TEXT_SIZE];
  bool has_prefix = prefix && *prefix;
  fprintf(stderr, "%s%s%s\n", has_prefix ? prefix : "", has_prefix ? ": " : "",
          (unsigned)number < 32 && number ? signal_text(number)
                                          : unknown_text(unknown, "Unknown signal ", number));
}
