/* Reading a line into a block that grows as glibc's does, since programs use all of its size. */
#include "libc/engine.h"
#include "stdio_impl.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SIZE = 120 };

static bool resize(char **line, size_t *size, size_t wanted) {
  char *block = realloc(*line, wanted);
  if (block)
    *line = block, *size = wanted;
  return block;
}

static ssize_t read_line(char **line, size_t *size, int delimiter, FILE *stream) {
  if (stream->flags & F_ERR)
    return -1;
  if (!*line || !*size) {
    *line = NULL;
    if (!resize(line, size, FIRST_SIZE))
      return -1;
  }
  size_t length = 0;
  for (bool is_whole = false; !is_whole;) {
    if (stream->rpos == stream->rend) {
      int c = __uflow(stream);
      if (c == EOF)
        break;
      *--stream->rpos = c;
    }
    unsigned char *last = memchr(stream->rpos, delimiter, stream->rend - stream->rpos);
    size_t count = ((is_whole = fork_on(last)) ? last + 1 : stream->rend) - stream->rpos;
    size_t needed = length + count + 1;
    if (needed > *size && !resize(line, size, needed < 2 * *size ? 2 * *size : needed))
      return -1;
    memcpy(*line + length, stream->rpos, count);
    stream->rpos += count;
    length += count;
  }
  if (!length)
    return -1;
  (*line)[length] = '\0';
  return length;
}

ssize_t getdelim(char **line, size_t *size, int delimiter, FILE *stream) {
  if (!line || !size) {
    errno = EINVAL;
    return -1;
  }
  FLOCK(stream);
  ssize_t length = read_line(line, size, delimiter, stream);
  FUNLOCK(stream);
  return length;
}

ALIAS(__getdelim, getdelim);
