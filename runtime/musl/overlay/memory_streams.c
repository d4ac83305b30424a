/* Streams over memory: fmemopen's, of a fixed size, and open_memstream's, which grows. */
#include "libc/engine.h"
#include "libc.h"
#include "musl/glibc/approximate.h"
#include "stdio_impl.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct memory {
  FILE stream;
  char *bytes;
  /* The contents end at `length`, and there is room for `size` bytes. */
  size_t position, length, size;
  bool appends, owns_bytes;
  /* Where a growing stream tells the program of its bytes, or null. */
  char **shown_bytes;
  size_t *shown_length;
  unsigned char buffer[UNGET + 8192];
};

static size_t take(struct memory *memory, unsigned char *to, size_t wanted) {
  size_t left = memory->position < memory->length ? memory->length - memory->position : 0;
  size_t count = fork_on(wanted < left) ? wanted : left;
  memcpy(to, memory->bytes + memory->position, count);
  memory->position += count;
  return count;
}

static size_t read_memory(FILE *stream, unsigned char *to, size_t wanted) {
  size_t count = take(stream->cookie, to, wanted);
  if (count < wanted)
    stream->flags |= F_EOF;
  stream->rpos = stream->buf;
  stream->rend = stream->buf + take(stream->cookie, stream->buf, stream->buf_size);
  return count;
}

/* Makes a growing stream's position and a terminator fit, and tells the program. */
static bool show(struct memory *memory, size_t position) {
  if (position >= memory->size) {
    char *bytes = realloc(memory->bytes, 2 * position + 1);
    if (!bytes)
      return false;
    memset(bytes + memory->size, 0, 2 * position + 1 - memory->size);
    memory->bytes = bytes;
    memory->size = 2 * position + 1;
  }
  *memory->shown_bytes = memory->bytes;
  *memory->shown_length = position;
  return true;
}

/* Returns how many bytes fitted. Text that extends the contents gets a terminator. */
static size_t store(struct memory *memory, const unsigned char *bytes, size_t count) {
  size_t start = memory->appends ? memory->length : memory->position;
  if (!count || (memory->shown_bytes && !show(memory, start + count)))
    return 0;
  if (memory->appends && count > memory->size - start)
    __klee_approximate("appending to a memory stream that is full");
  if (count > memory->size - start && memory->size - start <= (bytes[count - 1] != 0)) {
    errno = ENOSPC;
    return 0;
  }
  size_t stored = fork_on(count < memory->size - start) ? count : memory->size - start;
  memcpy(memory->bytes + start, bytes, stored);
  memory->position = start + stored;
  if (memory->position > memory->length) {
    memory->length = memory->position;
    char *last = memory->bytes + memory->length - (memory->length == memory->size);
    if (memory->length < memory->size || !memory->appends)
      *last = bytes[count - 1] ? 0 : *last;
  }
  return stored;
}

static size_t write_memory(FILE *stream, const unsigned char *bytes, size_t count) {
  size_t pending = stream->wpos - stream->wbase, stored = 0;
  stream->wpos = stream->wbase;
  if (store(stream->cookie, stream->wbase, pending) == pending &&
      (stored = store(stream->cookie, bytes, count)) == count)
    return count;
  stream->wpos = stream->wbase = stream->wend = NULL;
  stream->flags |= F_ERR;
  return stored;
}

static off_t seek_memory(FILE *stream, off_t offset, int origin) {
  struct memory *memory = stream->cookie;
  if (memory->shown_bytes && origin == SEEK_END && memory->position != memory->length)
    __klee_approximate("seeking from the end of a memory stream that is not at its end");
  offset += origin == SEEK_END ? memory->length : origin == SEEK_CUR ? memory->position : 0;
  if (offset < 0 || (memory->shown_bytes ? !show(memory, offset) : (size_t)offset > memory->size)) {
    if (offset > 0)
      __klee_approximate("where a memory stream is after a seek beyond its end");
    errno = EINVAL;
    return -1;
  }
  return memory->position = offset;
}

static int close_memory(FILE *stream) {
  struct memory *memory = stream->cookie;
  if (memory->shown_bytes) {
    /* The block ends with the text, as glibc's does. */
    memory->bytes[memory->position] = '\0';
    *memory->shown_bytes = realloc(memory->bytes, memory->position + 1);
    *memory->shown_length = memory->position;
  } else if (memory->owns_bytes) {
    free(memory->bytes);
  }
  return 0;
}

/* With no `bytes`, the stream gets a zeroed block. */
static struct memory *open_memory(char *bytes, size_t size, unsigned flags) {
  struct memory *memory = calloc(1, sizeof *memory);
  if (!memory || !(memory->bytes = bytes ?: calloc(1, size))) {
    free(memory);
    return NULL;
  }
  memory->size = size;
  memory->owns_bytes = !bytes;
  memory->stream = (FILE){.flags = flags,
                          .buf = memory->buffer + UNGET,
                          .buf_size = sizeof memory->buffer - UNGET,
                          .fd = -1,
                          .read = read_memory,
                          .write = write_memory,
                          .seek = seek_memory,
                          .close = close_memory,
                          .mode = -1,
                          .lbf = EOF,
                          .lock = libc.threaded ? 0 : -1,
                          .cookie = memory};
  __ofl_add(&memory->stream);
  return memory;
}

FILE *fmemopen(void *bytes, size_t size, const char *mode) {
  if (!*mode || !strchr("rwa", *mode)) {
    errno = EINVAL;
    return NULL;
  }
  unsigned flags = strchr(mode, '+') ? 0 : *mode == 'r' ? F_NOWR : F_NORD;
  struct memory *memory = open_memory(bytes, size, flags | (*mode == 'a' ? F_APP : 0));
  if (!memory)
    return NULL;
  if (*mode == 'r' && bytes)
    memory->length = size;
  else if (*mode == 'w' && mode[1] == '+' && bytes)
    *memory->bytes = '\0';
  else if ((memory->appends = *mode == 'a'))
    memory->position = memory->length = strnlen(memory->bytes, size);
  return &memory->stream;
}

FILE *open_memstream(char **bytes, size_t *length) {
  struct memory *memory = open_memory(NULL, 1, F_NORD);
  if (!memory)
    return NULL;
  memory->shown_bytes = bytes;
  memory->shown_length = length;
  show(memory, 0);
  return &memory->stream;
}
