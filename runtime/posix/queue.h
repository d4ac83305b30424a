/* Bytes in transit through a pipe or socket. */
#ifndef KLEE_POSIX_QUEUE_H
#define KLEE_POSIX_QUEUE_H

#include "clock.h"
#include "file.h"

struct Queue {
  struct Bytes bytes;
  /* The unread part; both ends may be symbolic. */
  size_t start, end;
  size_t capacity;
  int readers, writers;
};

static inline size_t queued_size(const struct Queue *queue) { return queue->end - queue->start; }

/* Copies up to `count` bytes, leaving them queued, and returns how many. */
size_t peek_queue(const struct Queue *queue, void *buffer, size_t count) SHARED(peek_queue);
void drop_from_queue(struct Queue *queue, size_t count) SHARED(drop_from_queue);
long add_to_queue(struct Queue *queue, const void *buffer, size_t count) SHARED(add_to_queue);

/* Wait until there are bytes or never will be, and until there is room. */
long await_bytes(const struct Queue *queue, struct Patience patience) SHARED(await_bytes);
long write_queue(struct Queue *queue, const void *buffer, size_t count, struct Patience patience)
    SHARED(write_queue);
/* Raises SIGPIPE for a result of -EPIPE, and returns the result. */
long signal_if_broken(long result) SHARED(signal_if_broken);

#endif
