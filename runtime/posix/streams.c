/* The engine's own standard input, output and error. */
#include "file.h"
#include "host.h"

static struct Node stream_nodes[3] KERNEL(stream_nodes);

int host_stream_of(const struct Node *node) {
  for (int stream = 0; stream < 3; stream++)
    if (node == &stream_nodes[stream])
      return stream;
  return -1;
}

static long describe_stream(struct Node *node, struct stat *status) {
  return host_stream(host_stream_of(node), status);
}

static long stream_size(struct File *file) {
  struct stat status;
  bool is_terminal = describe_stream(file->node, &status) == 1;
  bool is_seekable = S_ISREG(status.st_mode) || (S_ISCHR(status.st_mode) && !is_terminal);
  return is_seekable ? status.st_size : -ESPIPE;
}

static long read_stream(struct File *file, void *buffer, size_t count, long offset) {
  if (host_stream_of(file->node) != 0)
    return -EBADF;
  return __klee_host_input(buffer, __klee_fix_value(count), __klee_fix_value(offset));
}

static long write_stream(struct File *file, const void *buffer, size_t count, long offset) {
  (void)offset;
  int stream = host_stream_of(file->node);
  if (stream == 0)
    return -EBADF;
  __klee_host_output(stream, buffer, count);
  return count;
}

static const struct Operations input_operations = {
    .read = read_stream,
    .write = write_stream,
    .seekable_size = stream_size,
    .describe = describe_stream,
    .transfers_whole = true,
};

static const struct Operations output_operations = {
    .read = read_stream,
    .write = write_stream,
    .seekable_size = stream_size,
    .describe = describe_stream,
};

static struct Node stream_nodes[3] = {
    {.status = {.st_mode = S_IFIFO | 0666}, .operations = &input_operations},
    {.status = {.st_mode = S_IFIFO | 0666}, .operations = &output_operations},
    {.status = {.st_mode = S_IFIFO | 0666}, .operations = &output_operations},
};

struct File standard_files[3] = {
    {.node = &stream_nodes[0], .flags = O_RDONLY, .references = 1},
    {.node = &stream_nodes[1], .flags = O_WRONLY, .references = 1},
    {.node = &stream_nodes[2], .flags = O_WRONLY, .references = 1},
};

int __klee_output_of(int descriptor) {
  struct File *file = file_of(descriptor);
  if (!file || !is_writable(file))
    return KLEE_OUTPUT_STORED;
  if (file->node->operations->discards_writes)
    return KLEE_OUTPUT_DISCARDED;
  int stream = host_stream_of(file->node);
  return stream > 0 ? stream : KLEE_OUTPUT_STORED;
}
