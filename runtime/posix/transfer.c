/* Reading, writing and seeking, for every kind of file. */
#include "file.h"

#include <sys/uio.h>

enum { SEEK_TO_DATA = 3, SEEK_TO_HOLE = 4, MOST_PARTS = 1024 };
enum Direction { READING, WRITING };

static long seekable_size(struct File *file) {
  const struct Operations *operations = file->node->operations;
  return operations->seekable_size ? operations->seekable_size(file) : -ESPIPE;
}

long read_file(struct File *file, void *buffer, size_t count, long *position) {
  if (!buffer)
    return choose(count == 0, 0, -EFAULT);
  long result = file->node->operations->read(file, buffer, count, *position);
  TRY(result);
  *position += result;
  return result;
}

long write_file(struct File *file, const void *buffer, size_t count, long *position) {
  if (!buffer)
    return choose(count == 0, 0, -EFAULT);
  if (file->flags & O_APPEND)
    *position = choose(count == 0, *position, file->node->status.st_size);
  long result = file->node->operations->write(file, buffer, count, *position);
  TRY(result);
  *position += result;
  return result;
}

long vector_size(const struct iovec *parts, int count) {
  if ((count < 0) | (count > MOST_PARTS))
    return -EINVAL;
  size_t size = 0;
  for (int index = 0; index < count; index++)
    size += parts[index].iov_len;
  return (long)size < 0 ? -EINVAL : (long)size;
}

void check_output(const struct iovec *parts, int count) {
  for (int index = 0; index < count && count <= MOST_PARTS; index++) {
    /* A null buffer is the call's to refuse, with EFAULT. */
    if (!parts[index].iov_base)
      continue;
    __klee_require_readable(parts[index].iov_base, parts[index].iov_len);
    if (__klee_checks_initialisation())
      __klee_require_initialised(parts[index].iov_base, parts[index].iov_len);
  }
}

char *gather(const struct iovec *parts, int count, size_t size) {
  char *bytes = malloc(size), *next = bytes;
  for (int index = 0; index < count; next += parts[index++].iov_len)
    if (parts[index].iov_base)
      memcpy(next, parts[index].iov_base, parts[index].iov_len);
  return bytes;
}

void scatter(const struct iovec *parts, int count, const char *bytes, size_t size) {
  size_t done = 0;
  for (int index = 0; index < count; index++) {
    size_t share = smaller(parts[index].iov_len, size - done);
    if (parts[index].iov_base)
      memcpy(parts[index].iov_base, bytes + done, share);
    done += share;
  }
}

static long transfer_whole(struct File *file, enum Direction direction, const struct iovec *parts,
                           int count, long *position) {
  long size = vector_size(parts, count);
  TRY(size);
  char *bytes = direction == WRITING ? gather(parts, count, size) : malloc(size);
  long result = direction == WRITING ? write_file(file, bytes, size, position)
                                     : read_file(file, bytes, size, position);
  if (direction == READING && result >= 0)
    scatter(parts, count, bytes, result);
  free(bytes);
  return result;
}

/* After a short read the later parts get nothing, so there is no need to test for one and fork. */
static long transfer_parts(struct File *file, enum Direction direction, const struct iovec *parts,
                           int count, long *position) {
  if ((count < 0) | (count > MOST_PARTS))
    return -EINVAL;
  long done = 0;
  for (const struct iovec *part = parts; part < parts + count; part++) {
    if (count > 1 && certainly(part->iov_len == 0))
      continue;
    long result = direction == WRITING ? write_file(file, part->iov_base, part->iov_len, position)
                                       : read_file(file, part->iov_base, part->iov_len, position);
    if (result < 0)
      return choose(done > 0, done, result);
    done += result;
  }
  return done;
}

/* `position` is NULL to use and move the file's own offset. */
static long transfer(int descriptor, enum Direction direction, const struct iovec *parts, int count,
                     long *position) {
  if (position && *position < 0)
    return -EINVAL;
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  if (position)
    TRY(seekable_size(file));
  else
    position = &file->offset;
  if (!(direction == WRITING ? is_writable(file) : is_readable(file)))
    return -EBADF;
  if (call_fails(direction == WRITING ? FAIL_WRITE : FAIL_READ))
    return -EIO;
  if (direction == WRITING)
    check_output(parts, count);
  if (count > 1 && file->node->operations->transfers_whole)
    return transfer_whole(file, direction, parts, count, position);
  return transfer_parts(file, direction, parts, count, position);
}

long __klee_sys_read(int descriptor, void *buffer, unsigned long count) {
  return transfer(descriptor, READING, &(struct iovec){buffer, count}, 1, NULL);
}

long __klee_sys_write(int descriptor, const void *buffer, unsigned long count) {
  return transfer(descriptor, WRITING, &(struct iovec){(void *)buffer, count}, 1, NULL);
}

long __klee_sys_readv(int descriptor, const struct iovec *parts, int count) {
  return transfer(descriptor, READING, parts, count, NULL);
}

long __klee_sys_writev(int descriptor, const struct iovec *parts, int count) {
  return transfer(descriptor, WRITING, parts, count, NULL);
}

long __klee_sys_pread64(int descriptor, void *buffer, unsigned long count, long offset) {
  return transfer(descriptor, READING, &(struct iovec){buffer, count}, 1, &offset);
}

long __klee_sys_pwrite64(int descriptor, const void *buffer, unsigned long count, long offset) {
  return transfer(descriptor, WRITING, &(struct iovec){(void *)buffer, count}, 1, &offset);
}

long __klee_sys_preadv(int descriptor, const struct iovec *parts, int count, long offset) {
  return transfer(descriptor, READING, parts, count, &offset);
}

long __klee_sys_pwritev(int descriptor, const struct iovec *parts, int count, long offset) {
  return transfer(descriptor, WRITING, parts, count, &offset);
}

long __klee_sys_lseek(int descriptor, long offset, int origin) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  long size = seekable_size(file);
  TRY(size);
  if (file->node->operations->has_no_position)
    return choose((origin < SEEK_SET) | (origin > SEEK_TO_HOLE), -EINVAL, 0);
  /* Files have no holes but the one at their end. */
  if (((origin == SEEK_TO_DATA) | (origin == SEEK_TO_HOLE)) & ((size_t)offset >= (size_t)size))
    return -ENXIO;
  size_t base = choose(origin == SEEK_CUR, file->offset, choose(origin == SEEK_END, size, 0));
  long target = choose(origin == SEEK_TO_HOLE, size, base + offset);
  if ((origin < SEEK_SET) | (origin > SEEK_TO_HOLE) | (target < 0))
    return -EINVAL;
  return file->offset = target;
}
