/* Scanning a string, which is read a byte at a time so that only the part that the format looks
 * at can fork. */
#include "libc/engine.h"
#include "stdio_impl.h"

static size_t read_byte(FILE *stream, unsigned char *buffer, size_t capacity) {
  unsigned char *next = stream->cookie;
  if (!capacity || !*next)
    return 0;
  *buffer = *next;
  stream->cookie = stream->rpos = stream->rend = next + 1;
  return 1;
}

int vsscanf(const char *text, const char *format, va_list arguments) {
  FILE stream = {.buf = (void *)text, .cookie = (void *)text, .read = read_byte, .lock = -1};
  return vfscanf(&stream, format, arguments);
}

ALIAS(__isoc99_vsscanf, vsscanf);
