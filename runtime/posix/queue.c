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
  if (certainly(queue->start > QUEUE_CAPACITY) || certainly(queue->start == queue->end)) {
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

long await_bytes(const struct Queue *queue, bool is_nonblocking) {
  while (queue->writers > 0 && queued_size(queue) == 0)
    TRY(block(is_nonblocking, AWAIT_SELF));
  return 0;
}

long write_queue(struct Queue *queue, const void *buffer, size_t count, bool is_nonblocking) {
  for (;;) {
    if (queue->readers == 0)
      return -EPIPE;
    size_t room = remaining(QUEUE_CAPACITY, queued_size(queue));
    if (count <= room)
      return add_to_queue(queue, buffer, count);
    /* Writes of up to a page are never split. */
    if (is_nonblocking & (count > PAGE_BYTES) & (room > 0))
      return add_to_queue(queue, buffer, room);
    TRY(block(is_nonblocking, AWAIT_SELF));
  }
}

long signal_if_broken(long result) {
  if (certainly(result == -EPIPE))
    send_signal(SIGPIPE, SI_USER);
  return result;
}
