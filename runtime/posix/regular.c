/* Regular files. A host file is read in place until the path changes it, and is then copied. */
#include "file.h"

static long copy_from_host(struct Node *node) {
  if (!node->contents_on_host)
    return 0;
  /* Files under /proc have more to read than their size says. */
  size_t size = 0;
  for (;;) {
    TRY(reserve_bytes(&node->contents, larger(size, node->status.st_size) + 1));
    long count = __klee_host_read(node->host_path.text, node->contents.data + size,
                                  node->contents.capacity - size, size);
    TRY(count);
    if (count == 0)
      break;
    size += count;
  }
  node->status.st_size = size;
  node->contents_on_host = false;
  return 0;
}

static void synchronize(struct Node *node, bool contents_changed) {
  if (node->synchronize)
    node->synchronize(node, contents_changed);
}

static long read_regular(struct File *file, void *buffer, size_t count, long offset) {
  struct Node *node = file->node;
  if (is_unexpected(S_ISDIR(node->status.st_mode)))
    return -EISDIR;
  if (node->contents_on_host && !klee_is_symbolic(count) && !klee_is_symbolic(offset))
    return __klee_host_read(node->host_path.text, buffer, count, offset);
  TRY(copy_from_host(node));
  synchronize(node, false);
  /* All readers of a pipe or a terminal take from one stream. */
  unsigned mode = node->status.st_mode;
  if (is_unexpected((offset != node->stream_offset) & (S_ISFIFO(mode) | S_ISCHR(mode))))
    offset = node->stream_offset;
  count = smaller(count, remaining(node->status.st_size, offset));
  if (node->cuts.count && S_ISFIFO(mode))
    count = up_to_cut(node->cuts, offset, count);
  load_bytes(&node->contents, offset, buffer, count);
  node->stream_offset = offset + count;
  return count;
}

static long write_regular(struct File *file, const void *buffer, size_t count, long offset) {
  struct Node *node = file->node;
  if (certainly(count == 0))
    return 0;
  TRY(copy_from_host(node));
  synchronize(node, false);
  /* Writing nothing, however far out, leaves the file as it is. */
  offset = choose(count == 0, 0, offset);
  TRY(store_bytes(&node->contents, offset, buffer, count));
  node->status.st_size = larger(node->status.st_size, offset + count);
  mark_modified(node);
  synchronize(node, true);
  return count;
}

static long regular_size(struct File *file) {
  unsigned mode = file->node->status.st_mode;
  if (is_unexpected(S_ISFIFO(mode) | S_ISCHR(mode)))
    return -ESPIPE;
  return file->node->status.st_size;
}

long resize_regular(struct Node *node, long size) {
  if (certainly(size == 0))
    node->contents_on_host = false;
  TRY(copy_from_host(node));
  synchronize(node, false);
  clear_bytes_from(&node->contents, size);
  node->status.st_size = size;
  mark_modified(node);
  synchronize(node, true);
  return 0;
}

const struct Operations regular_operations = {
    .read = read_regular,
    .write = write_regular,
    .seekable_size = regular_size,
};

static long read_sink(struct File *file, void *buffer, size_t count, long offset) {
  (void)file, (void)buffer, (void)count, (void)offset;
  return 0;
}

static long write_sink(struct File *file, const void *buffer, size_t count, long offset) {
  (void)buffer;
  file->node->status.st_size = larger(file->node->status.st_size, offset + count);
  return count;
}

/* A file that is open for writing and has no name, so that only its size matters. */
const struct Operations sink_operations = {
    .read = read_sink,
    .write = write_sink,
    .seekable_size = regular_size,
    .discards_writes = true,
};
