/* Pipes, with and without a name. Both ends are always in this process. */
#include "queue.h"

#include <poll.h>

static struct Queue *queue_of(struct Node *node) {
  if (!node->endpoint) {
    struct Queue **endpoint = node->endpoint = keep(sizeof *endpoint);
    *endpoint = keep(sizeof **endpoint);
  }
  return *(struct Queue **)node->endpoint;
}

static long read_pipe(struct File *file, void *buffer, size_t count, long offset) {
  (void)offset;
  struct Queue *queue = queue_of(file->node);
  if (queued_size(queue) == 0 && count == 0)
    return 0;
  TRY(await_bytes(queue, file->flags & O_NONBLOCK));
  count = peek_queue(queue, buffer, count);
  drop_from_queue(queue, count);
  return count;
}

static long write_pipe(struct File *file, const void *buffer, size_t count, long offset) {
  (void)offset;
  struct Queue *queue = queue_of(file->node);
  if (queue->readers == 0 && count == 0)
    return 0;
  return signal_if_broken(write_queue(queue, buffer, count, file->flags & O_NONBLOCK));
}

static int pipe_events(struct File *file) {
  const struct Queue *queue = queue_of(file->node);
  size_t size = queued_size(queue);
  int reading = choose(size > 0, POLLIN, 0) | (queue->writers ? 0 : POLLHUP);
  int writing =
      choose(size + PAGE_BYTES <= QUEUE_CAPACITY, POLLOUT, 0) | (queue->readers ? 0 : POLLERR);
  return choose(is_readable(file), reading, 0) | choose(is_writable(file), writing, 0);
}

static long open_pipe(struct File *file) {
  struct Queue *queue = queue_of(file->node);
  bool has_name = file->node->status.st_nlink > 0;
  bool is_nonblocking = file->flags & O_NONBLOCK;
  while (has_name && !is_readable(file) && queue->readers == 0)
    TRY(is_nonblocking ? -ENXIO : block(false, AWAIT_OUTSIDE));
  while (has_name && !is_writable(file) && queue->writers == 0 && !is_nonblocking)
    TRY(block(false, AWAIT_OUTSIDE));
  queue->readers += is_readable(file);
  queue->writers += is_writable(file);
  return 0;
}

static void close_pipe(struct File *file) {
  struct Queue *queue = queue_of(file->node);
  queue->readers -= is_readable(file);
  queue->writers -= is_writable(file);
  if (queue->readers + queue->writers == 0)
    queue->start = queue->end = 0;
}

const struct Operations pipe_operations = {
    .read = read_pipe,
    .write = write_pipe,
    .events = pipe_events,
    .open = open_pipe,
    .close = close_pipe,
    .transfers_whole = true,
};

long __klee_sys_pipe2(int *descriptors, int flags) {
  if (flags & ~(O_CLOEXEC | O_NONBLOCK))
    return -EINVAL;
  struct Node *node = new_node(S_IFIFO | 0600, &pipe_operations);
  return open_pair((struct Node *[]){node, node}, (int[]){flags | O_RDONLY, flags | O_WRONLY},
                   descriptors);
}

long __klee_sys_pipe(int *descriptors) { return __klee_sys_pipe2(descriptors, 0); }
