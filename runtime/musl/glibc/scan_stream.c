/* fscanf and scanf. */
#include "scan_names.h"
#include <errno.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <wchar.h>

struct source {
  FILE *stream;
  /* The character that was read but not passed, which may be EOF. */
  bool has_next;
  int next;
};

static int peek_byte(struct scanner *scanner) {
  struct source *source = scanner->source;
  if (!source->has_next)
    source->next = getc(source->stream);
  source->has_next = true;
  return source->next;
}

static void pass_byte(struct scanner *scanner) {
  ((struct source *)scanner->source)->has_next = false;
}

static int scan(FILE *stream, enum dialect dialect, const char *format, va_list arguments) {
  if (fwide(stream, -1) > 0)
    return EOF;
  if (!__freadable(stream)) {
    errno = EBADF;
    return EOF;
  }
  struct source source = {stream};
  struct scanner scanner = {peek_byte, pass_byte, &source, .dialect = dialect, .is_stream = true};
  flockfile(stream);
  int result = __klee_scan(&scanner, format, arguments);
  if (source.has_next)
    ungetc(source.next, stream);
  funlockfile(stream);
  return result;
}

#define DEFINE(prefix, dialect)                                                                    \
  SCANNERS(prefix, fscanf, scan(stream, dialect, format, arguments), FILE *stream,                 \
           const char *format)                                                                     \
  SCANNERS(prefix, scanf, scan(stdin, dialect, format, arguments), const char *format)

EACH_DIALECT(DEFINE)
