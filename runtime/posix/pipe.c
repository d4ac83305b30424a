/* Pipes, with and without a name. */
#include "queue.h"

#include <poll.h>

enum { PIPE_CAPACITY = 64 << 10 };

struct Pipe {
  struct Queue queue;
  /* How often it has been opened for each. */
  int all_readers, all_writers;
};

static struct Pipe *pipe_of(struct Node *node) {
  if (!node->endpoint) {
    struct Pipe *pipe = node->endpoint = keep(sizeof *pipe);
    pipe->queue.capacity = PIPE_CAPACITY;
  }
  return node->endpoint;
}

static struct Queue *queue_of(struct Node *node) { return &pipe_of(node)->queue; }

static long read_pipe(struct File *file, void *buffer, size_t count, long offset) {
  (void)offset;
  struct Queue *queue = queue_of(file->node);
  if (queued_size(queue) == 0 && count == 0)
    return 0;
  TRY(await_bytes(queue, PATIENCE_OF(file)));
  count = peek_queue(queue, buffer, count);
  drop_from_queue(queue, count);
  return count;
}

static long write_pipe(struct File *file, const void *buffer, size_t count, long offset) {
  (void)offset;
  struct Queue *queue = queue_of(file->node);
  if (queue->readers == 0 && count == 0)
    return 0;
  return signal_if_broken(write_queue(queue, buffer, count, PATIENCE_OF(file)));
}

static int pipe_events(struct File *file) {
  const struct Queue *queue = queue_of(file->node);
  size_t size = queued_size(queue);
  bool has_hung_up = !queue->writers && pipe_of(file->node)->all_writers != file->earlier_writers;
  int reading = choose(size > 0, POLLIN, 0) | (has_hung_up ? POLLHUP : 0);
  int writing =
      choose(size + PAGE_BYTES <= PIPE_CAPACITY, POLLOUT, 0) | (queue->readers ? 0 : POLLERR);
  return choose(is_readable(file), reading, 0) | choose(is_writable(file), writing, 0);
}

static long unread_in_pipe(struct File *file) { return queued_size(queue_of(file->node)); }

static void close_pipe(struct File *file) {
  struct Queue *queue = queue_of(file->node);
  queue->readers -= is_readable(file);
  queue->writers -= is_writable(file);
  if (queue->readers + queue->writers == 0)
    queue->start = queue->end = 0;
}

/* A FIFO opens once its other end has been opened, even if that has been closed again. */
static long open_pipe(struct File *file) {
  struct Pipe *pipe = pipe_of(file->node);
  struct Queue *queue = &pipe->queue;
  bool reads = is_readable(file), writes = is_writable(file);
  bool is_alone = file->node->status.st_nlink > 0 &&
                  ((!reads && queue->readers == 0) || (!writes && queue->writers == 0));
  if (is_alone && writes && file->flags & O_NONBLOCK)
    return -ENXIO;
  file->earlier_writers = pipe->all_writers - queue->writers;
  queue->readers += reads;
  queue->writers += writes;
  pipe->all_readers += reads;
  pipe->all_writers += writes;
  notify_threads();
  const int *others = reads ? &pipe->all_writers : &pipe->all_readers;
  for (int seen = *others; is_alone && !(file->flags & O_NONBLOCK) && *others == seen;) {
    long error = block(PATIENCE_OF(file), AWAIT_OUTSIDE);
    if (error) {
      close_pipe(file);
      return error;
    }
  }
  return 0;
}

const struct Operations pipe_operations = {
    .read = read_pipe,
    .write = write_pipe,
    .events = pipe_events,
    .unread_size = unread_in_pipe,
    .open = open_pipe,
    .close = close_pipe,
    .transfers_whole = true,
};

long __klee_sys_pipe2(int *descriptors, int flags) {
  if (flags & O_DIRECT)
    __klee_unmodelled("pipes of packets");
  if (flags & ~(O_CLOEXEC | O_NONBLOCK))
    return -EINVAL;
  struct Node *node = new_node(S_IFIFO | 0600, &pipe_operations);
  return open_pair((struct Node *[]){node, node}, (int[]){flags | O_RDONLY, flags | O_WRONLY},
                   descriptors);
}

long __klee_sys_pipe(int *descriptors) { return __klee_sys_pipe2(descriptors, 0); }
