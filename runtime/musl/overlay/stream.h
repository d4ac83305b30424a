/* Streams that lead to the engine's own output.
 *
 * stdout and stderr are unbuffered: a buffer would be copied by each fork and shown once for every
 * path, and finding the ends of its lines would fork on symbolic text. */
#ifndef KLEE_MUSL_STREAM_H
#define KLEE_MUSL_STREAM_H

#include "format.h"
#include "stdio_impl.h"

/* Notes a write that natively goes to a buffer from setvbuf. Null unless the program links that. */
__attribute__((__weak__)) void __klee_use_given_buffer(FILE *stream);

/* Where a write to the stream goes now: one of the KLEE_OUTPUT values. */
static inline int output_of(FILE *stream) {
  if (__klee_use_given_buffer)
    __klee_use_given_buffer(stream);
  if (stream->buf_size || stream->write != __stdio_write || stream->flags & F_NOWR)
    return KLEE_OUTPUT_STORED;
  return __klee_output_of(stream->fd);
}

/* What setvbuf was last asked for stdout. */
extern int __klee_stdout_mode;
/* Null unless the program can fork. */
__attribute__((__weak__)) void __klee_flush_at_exit(void);

struct stream_sink {
  struct sink sink;
  FILE *stream;
  bool has_failed;
};

/* The caller holds the stream's lock. */
void __klee_open_sink(struct stream_sink *sink, FILE *stream);

#endif
