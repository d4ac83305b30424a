/* sscanf. */
#include "scan_names.h"

static int peek_byte(struct scanner *scanner) {
  int c = ((const unsigned char *)scanner->source)[scanner->count];
  return c - !c;
}

static void pass_byte(struct scanner *) {}

static int scan(const char *text, enum dialect dialect, const char *format, va_list arguments) {
  struct scanner scanner = {peek_byte, pass_byte, (void *)text, .dialect = dialect};
  return __klee_scan(&scanner, format, arguments);
}

#define DEFINE(prefix, dialect)                                                                    \
  SCANNERS(prefix, sscanf, scan(text, dialect, format, arguments), const char *text,               \
           const char *format)

EACH_DIALECT(DEFINE)
