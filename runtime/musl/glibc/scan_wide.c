/* swscanf, fwscanf and wscanf. */
#include "scan_names.h"
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

static int peek_in_string(struct scanner *scanner) {
  int c = ((const wchar_t *)scanner->source)[scanner->count];
  return c - !c;
}

static void pass_in_string(struct scanner *) {}

static int scan_string(const wchar_t *text, enum dialect dialect, const wchar_t *format,
                       va_list arguments) {
  struct scanner scanner = {peek_in_string, pass_in_string, (void *)text, iswspace, dialect};
  return __klee_scan(&scanner, format, arguments);
}

static int peek_in_stream(struct scanner *scanner) {
  return ungetwc(getwc(scanner->source), scanner->source);
}

static void pass_in_stream(struct scanner *scanner) { getwc(scanner->source); }

static int scan_stream(FILE *stream, enum dialect dialect, const wchar_t *format,
                       va_list arguments) {
  if (fwide(stream, 1) < 0)
    return EOF;
  struct scanner scanner = {peek_in_stream, pass_in_stream, stream, iswspace, dialect, true};
  flockfile(stream);
  int result = __klee_scan(&scanner, format, arguments);
  funlockfile(stream);
  return result;
}

#define DEFINE(prefix, dialect)                                                                    \
  SCANNERS(prefix, swscanf, scan_string(text, dialect, format, arguments), const wchar_t *text,    \
           const wchar_t *format)                                                                  \
  SCANNERS(prefix, fwscanf, scan_stream(stream, dialect, format, arguments), FILE *stream,         \
           const wchar_t *format)                                                                  \
  SCANNERS(prefix, wscanf, scan_stream(stdin, dialect, format, arguments), const wchar_t *format)

EACH_DIALECT(DEFINE)
