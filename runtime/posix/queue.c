/* The first-in, first-out buffer of pipes and sockets. */
#include "queue.h"

#include <signal.h>

#include "signals.h"

size_t peek_queue(const struct Queue *queue, void *buffer, size_t count) {
  count = smaller(count, queued_size(queue));
  load_bytes(&queue->bytes, queue->start, buffer, count);
  return count;
}

void drop_from_queue(struct Queue *queue, size_t count) {
  notify_threads();
  queue->start += count;
  if (certainly(queue->start > queue->capacity) || certainly(queue->start == queue->end)) {
    if (queue->bytes.data)
      memmove(queue->bytes.data, queue->bytes.data + queue->start, queued_size(queue));
    queue->end -= queue->start;
    queue->start = 0;
  }
}

long add_to_queue(struct Queue *queue, const void *buffer, size_t count) {
  TRY(store_bytes(&queue->bytes, queue->end, buffer, count));
  queue->end += count;
  notify_threads();
  return count;
}

long await_bytes(const struct Queue *queue, struct Patience patience) {
  while (queue->writers > 0 && queued_size(queue) == 0)
    TRY(block(patience, AWAIT_SELF));
  return 0;
}

long write_queue(struct Queue *queue, const void *buffer, size_t count, struct Patience patience) {
  for (size_t done = 0;;) {
    if (queue->readers == 0)
      return choose(done > 0, done, -EPIPE);
    size_t room = remaining(queue->capacity, queued_size(queue));
    if (count - done <= room) {
      TRY(add_to_queue(queue, (const char *)buffer + done, count - done));
      return count;
    }
    /* Writes of up to a page are never split. */
    if ((count > PAGE_BYTES) & (room > 0)) {
      TRY(add_to_queue(queue, (const char *)buffer + done, room));
      done += room;
    }
    long error = block(patience, AWAIT_SELF);
    if (error)
      return choose(done > 0, done, error);
  }
}

long signal_if_broken(long result) {
  if (certainly(result == -EPIPE))
    send_signal(SIGPIPE, SI_USER);
  return result;
}
