/* musl's setvbuf, except that stdout and stderr take no buffer from it.
 *
 * They only remember the buffer. No sanitizer sees glibc use one that has been freed, so that is a
 * loss and not a finding. */
#include "stream.h"
#include "verdict.h"
#include <stdbool.h>
#include <stdlib.h>

#define setvbuf __musl_setvbuf
#include <stdio/setvbuf.c>
#undef setvbuf

/* Of stdout and of stderr. */
static const char *given_buffers[2];

static bool is_standard_output(const FILE *stream) {
  return stream->flags & F_PERM && stream->flags & F_NORD;
}

void __klee_use_given_buffer(FILE *stream) {
  const char *buffer = given_buffers[stream == &__stderr_FILE];
  if (!buffer || !is_standard_output(stream))
    return;
  if (!__klee_readable_bytes(buffer, 1))
    __klee_unmodelled("output through a buffer of setvbuf that has been freed, which is undefined");
  /* fflush clears these, so they tell whether glibc may have output pending. */
  if (!stream->wend)
    stream->wpos = stream->wbase = stream->wend = stream->buf;
}

static void use_pending_buffers(void) {
  if (__stdout_FILE.wend)
    __klee_use_given_buffer(&__stdout_FILE);
  if (__stderr_FILE.wend)
    __klee_use_given_buffer(&__stderr_FILE);
}

static void remember_buffer(FILE *stream, char *buffer) {
  static bool checks_at_exit;
  if (buffer) {
    /* Only an initialised byte counts as readable. */
    *buffer = 0;
    checks_at_exit = checks_at_exit || atexit(use_pending_buffers) == 0;
  }
  /* glibc flushes when it changes buffers. */
  if (stream->wend) {
    __klee_use_given_buffer(stream);
    fflush(stream);
  }
  given_buffers[stream == &__stderr_FILE] = buffer;
}

int setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
  if (!is_standard_output(stream))
    return __musl_setvbuf(stream, buffer, mode, size);
  if (mode == _IONBF || (buffer && (mode == _IOFBF || mode == _IOLBF)))
    remember_buffer(stream, mode == _IONBF || !size ? NULL : buffer);
  if (stream == &__stdout_FILE)
    __klee_stdout_mode = mode;
  return __musl_setvbuf(stream, NULL, mode, size);
}
