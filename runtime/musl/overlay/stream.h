/* Streams that lead to the engine's own output.
 *
 * stdout and stderr are unbuffered: a buffer would be copied by each fork and shown once for every
 * path, and finding the ends of its lines would fork on symbolic text. */
#ifndef KLEE_MUSL_STREAM_H
#define KLEE_MUSL_STREAM_H

#include "format.h"
#include "stdio_impl.h"
#include "threads/cancel.h"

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

/* stdout_buffer.c. These are null unless the program can fork or redirect a descriptor. */
/* Gives the stream a buffer if it is stdout and should have one, and says whether it did. */
__attribute__((__weak__)) bool __klee_start_buffering(FILE *stream);
/* Notes that stdout has sent text to the engine's own output. */
__attribute__((__weak__)) void __klee_note_shown(bool ends_line);
/* Stands for glibc's flushing that text. */
__attribute__((__weak__)) void __klee_flush_shown(bool is_exit);

struct stream_sink {
  struct sink sink;
  FILE *stream;
  bool has_failed;
};

/* The caller holds the stream's lock. */
void __klee_open_sink(struct stream_sink *sink, FILE *stream);

#endif
