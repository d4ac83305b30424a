/* The table of descriptors, and the calls that only concern it. */
#include "file.h"

#include <linux/close_range.h>

#include "family.h"

enum { CHANGEABLE_FLAGS = O_APPEND | O_NONBLOCK | O_ASYNC | O_DIRECT | O_NOATIME };
enum { OPENING_FLAGS = O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC };

struct Descriptor {
  struct File *file;
  bool closes_on_exec;
};

static struct Descriptor first_table[] LASTING(first_table) = {
    {&standard_files[0], false}, {&standard_files[1], false}, {&standard_files[2], false}};
static struct Descriptor *table LASTING(table) = first_table;
static int table_size LASTING(table_size) = COUNT_OF(first_table);
unsigned long descriptor_limit = DESCRIPTOR_LIMIT;

static struct Descriptor *entry_of(int descriptor) {
  if (klee_is_symbolic(descriptor)) {
    bool is_open = false;
    for (int candidate = 0; candidate < table_size; candidate++)
      is_open |= (descriptor == candidate) & (table[candidate].file != NULL);
    if (!is_open)
      return NULL;
    descriptor = each_value(descriptor);
  }
  bool is_open = descriptor >= 0 && descriptor < table_size && table[descriptor].file;
  return is_open ? &table[descriptor] : NULL;
}

struct File *file_or_path_of(int descriptor) {
  struct Descriptor *entry = entry_of(descriptor);
  return entry ? entry->file : NULL;
}

struct File *file_of(int descriptor) {
  struct File *file = file_or_path_of(descriptor);
  return file && !(file->flags & O_PATH) ? file : NULL;
}

static void release(struct Descriptor *entry) {
  struct File *file = entry->file;
  entry->file = NULL;
  if (!file || --file->references > 0)
    return;
  if (file->node->operations->close && !(file->flags & O_PATH))
    file->node->operations->close(file);
  file->node->lock_holders -= file->holds_lock;
  notify_threads();
}

static void move_table(int size) {
  table = memcpy(__klee_calloc(size, sizeof *table), table, table_size * sizeof *table);
  table_size = size;
}

static long install(int descriptor, struct File *file, bool closes_on_exec) {
  if (descriptor >= table_size)
    move_table(2 * descriptor);
  file->references++;
  release(&table[descriptor]);
  table[descriptor] = (struct Descriptor){file, closes_on_exec};
  return descriptor;
}

static long lowest_free(int descriptor) {
  while (entry_of(descriptor))
    descriptor++;
  return (unsigned)descriptor < descriptor_limit ? descriptor : -EMFILE;
}

long open_node(struct Node *node, int flags) {
  TRY(lowest_free(0));
  struct File opened = {.node = node, .flags = flags & ~OPENING_FLAGS};
  if (node->operations->open && !(flags & O_PATH))
    TRY(node->operations->open(&opened));
  struct File *file = keep(sizeof *file);
  *file = opened;
  return install(lowest_free(0), file, flags & O_CLOEXEC);
}

long open_pair(struct Node *const nodes[2], const int flags[2], int descriptors[2]) {
  if (!descriptors)
    return -EFAULT;
  TRY(lowest_free(0));
  TRY(lowest_free(lowest_free(0) + 1));
  for (int end = 0; end < 2; end++)
    descriptors[end] = open_node(nodes[end], flags[end]);
  return 0;
}

long __klee_sys_close(int descriptor) {
  struct Descriptor *entry = entry_of(descriptor);
  if (!entry)
    return -EBADF;
  if (call_fails(FAIL_CLOSE))
    return -EIO;
  release(entry);
  return 0;
}

long __klee_sys_close_range(unsigned first, unsigned last, unsigned flags) {
  if ((first > last) | ((flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)) != 0))
    return -EINVAL;
  for (unsigned descriptor = 0; descriptor < (unsigned)table_size; descriptor++) {
    if (!table[descriptor].file || (descriptor < first) | (descriptor > last))
      continue;
    if (flags & CLOSE_RANGE_CLOEXEC)
      table[descriptor].closes_on_exec = true;
    else
      release(&table[descriptor]);
  }
  return 0;
}

void copy_descriptors(void) {
  for (int descriptor = 0; descriptor < table_size; descriptor++)
    if (table[descriptor].file)
      table[descriptor].file->references++;
}

/* A child of vfork shares its parent's memory, but not the table. */
void unshare_descriptors(void) { move_table(table_size); }

void close_on_exec(void) {
  for (int descriptor = 0; descriptor < table_size; descriptor++)
    if (table[descriptor].closes_on_exec)
      release(&table[descriptor]);
}

bool is_open_after_exec(int descriptor) {
  return file_of(descriptor) && !table[descriptor].closes_on_exec;
}

bool has_more_than_streams(void) {
  for (int descriptor = COUNT_OF(first_table); descriptor < table_size; descriptor++)
    if (table[descriptor].file)
      return true;
  return false;
}

static long duplicate_from(struct File *file, long lowest, bool closes_on_exec) {
  if ((unsigned long)lowest >= descriptor_limit)
    return -EINVAL;
  long descriptor = lowest_free(__klee_fix_value(lowest));
  TRY(descriptor);
  return install(descriptor, file, closes_on_exec);
}

long __klee_sys_dup(int descriptor) {
  __klee_watch_stdout();
  return __klee_sys_fcntl(descriptor, F_DUPFD, 0);
}

long __klee_sys_dup3(int descriptor, int copy, int flags) {
  __klee_watch_stdout();
  if ((descriptor == copy) | ((flags & ~O_CLOEXEC) != 0))
    return -EINVAL;
  struct File *file = file_or_path_of(descriptor);
  if (!file || (unsigned)copy >= descriptor_limit)
    return -EBADF;
  if (!entry_of(copy))
    copy = __klee_fix_value(copy);
  return install(each_value(copy), file, flags);
}

long __klee_sys_dup2(int descriptor, int copy) {
  if (descriptor == copy)
    return entry_of(descriptor) ? copy : -EBADF;
  return __klee_sys_dup3(descriptor, copy, 0);
}

static void assume_no_conflict(void) {
  __klee_hold_fixed(NO_OTHER_PROCESS);
  if (has_forked())
    __klee_unmodelled("conflicts between the fcntl locks of processes");
}

static long lock_range(const struct File *file, const struct flock *lock) {
  assume_no_conflict();
  bool reads = lock->l_type == F_RDLCK, writes = lock->l_type == F_WRLCK;
  if (!reads & !writes & (lock->l_type != F_UNLCK))
    return -EINVAL;
  return choose((reads & !is_readable(file)) | (writes & !is_writable(file)), -EBADF, 0);
}

long __klee_sys_fcntl(int descriptor, int command, long argument) {
  struct Descriptor *entry = entry_of(descriptor);
  if (!entry)
    return -EBADF;
  struct File *file = entry->file;
  switch (command) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
    return duplicate_from(file, (int)argument, command == F_DUPFD_CLOEXEC);
  case F_GETFD:
    return entry->closes_on_exec;
  case F_SETFD:
    entry->closes_on_exec = argument & FD_CLOEXEC;
    return 0;
  case F_GETFL:
    return file->flags;
  }
  if (file->flags & O_PATH)
    return -EBADF;
  if ((command == F_OFD_SETLK) | (command == F_OFD_SETLKW))
    __klee_unmodelled("conflicts between the locks of open file descriptions");
  switch (command) {
  case F_SETFL:
    file->flags = (file->flags & ~CHANGEABLE_FLAGS) | (argument & CHANGEABLE_FLAGS);
    return 0;
#ifdef __i386__
  case F_SETLK64:
  case F_SETLKW64:
    return lock_range(file, (struct flock *)argument);
  case F_GETLK64:
#endif
  case F_GETLK:
  case F_OFD_GETLK:
    assume_no_conflict();
    ((struct flock *)argument)->l_type = F_UNLCK;
    return 0;
  case F_SETLK:
  case F_SETLKW:
  case F_OFD_SETLK:
  case F_OFD_SETLKW:
    return lock_range(file, (struct flock *)argument);
  default:
    __klee_unmodelled("fcntl commands other than those for duplicates, flags and locks");
    return -EINVAL;
  }
}
