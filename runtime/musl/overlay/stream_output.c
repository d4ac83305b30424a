/* Writing bytes and strings to a stream. */
#include "stream.h"
#include <string.h>

static size_t write_all(int descriptor, const unsigned char *bytes, size_t count) {
  size_t written = 0;
  while (written < count) {
    long result = syscall(SYS_write, descriptor, bytes + written, count - written);
    if (result < 0)
      break;
    written += result;
  }
  return written;
}

int __klee_stdout_mode = _IOFBF;

/* Writing to the engine's own output makes no system call, where glibc might be cancelled. */
static struct sink sink_for(FILE *stream) {
  int output = output_of(stream);
  if (output == KLEE_OUTPUT_STORED)
    return (struct sink){.output = output};
  possible_cancellation_point();
  return (struct sink){output, .note_shown = stream == &__stdout_FILE ? __klee_note_shown : NULL};
}

size_t __stdio_write(FILE *stream, const unsigned char *bytes, size_t count) {
  size_t pending = stream->wpos - stream->wbase, written = 0;
  struct sink sink = sink_for(stream);
  if (sink.output == KLEE_OUTPUT_STORED && __klee_start_buffering && __klee_start_buffering(stream))
    return __fwritex(bytes, count, stream);
  if (sink.note_shown)
    sink.note_shown(false);
  if (sink.output != KLEE_OUTPUT_STORED && !klee_is_symbolic(count)) {
    __klee_sink_write(&sink, (const char *)bytes, count);
  } else if (write_all(stream->fd, stream->wbase, pending) != pending ||
             (written = write_all(stream->fd, bytes, count)) != count) {
    stream->wpos = stream->wbase = stream->wend = NULL;
    stream->flags |= F_ERR;
    return written;
  }
  stream->wpos = stream->wbase = stream->buf;
  stream->wend = stream->buf + stream->buf_size;
  return count;
}

static void store(struct sink *sink, const char *bytes, size_t count) {
  struct stream_sink *open = (struct stream_sink *)sink;
  if (!open->has_failed)
    open->has_failed = __fwritex((const void *)bytes, count, open->stream) != count;
}

void __klee_open_sink(struct stream_sink *sink, FILE *stream) {
  /* The first use fixes the stream's orientation, and a wide stream takes no bytes. */
  bool is_wide = (stream->mode |= stream->mode - 1) > 0;
  *sink = (struct stream_sink){is_wide ? (struct sink){KLEE_OUTPUT_DISCARDED} : sink_for(stream),
                               stream, is_wide};
  sink->sink.store = store;
}

/* Returns the number of bytes, or EOF. */
static int put_string(const char *text, const char *ending, size_t ending_length, FILE *stream) {
  FLOCK(stream);
  struct stream_sink open;
  __klee_open_sink(&open, stream);
  size_t extent, length = __klee_sink_measure(&open.sink, text, SIZE_MAX, &extent);
  __klee_sink_slice(&open.sink, text, extent, 0, length);
  __klee_sink_write(&open.sink, ending, ending_length);
  FUNLOCK(stream);
  return open.has_failed ? EOF : (int)open.sink.length;
}

int puts(const char *text) { return put_string(text, "\n", 1, stdout); }

int fputs(const char *text, FILE *stream) {
  return put_string(text, "", 0, stream) == EOF ? EOF : 1;
}

#define fwrite __musl_fwrite
#define fwrite_unlocked __musl_fwrite_unlocked
#include <stdio/fwrite.c>
#undef fwrite
#undef fwrite_unlocked

size_t fwrite(const void *bytes, size_t size, size_t count, FILE *stream) {
  size_t length = size * count;
  __klee_require_readable(bytes, length);
  if (stream->mode > 0 || is_surely_zero(length))
    return 0;
  if (klee_is_symbolic(length)) {
    struct sink sink = sink_for(stream);
    size_t readable = __klee_readable_bytes(bytes, 4096);
    if (sink.output != KLEE_OUTPUT_STORED && length <= readable) {
      __klee_sink_slice(&sink, bytes, readable, 0, length);
      return size ? count : 0;
    }
  }
  return __musl_fwrite(bytes, size, count, stream);
}

ALIAS(fputs_unlocked, fputs);
ALIAS(fwrite_unlocked, fwrite);
