/* What all kinds of file have in common: status and permissions. */
#include "clock.h"
#include "file.h"

struct Node *new_node(unsigned mode, const struct Operations *operations) {
  /* Far from the host's numbers, as new files share a device with host directories. */
  static unsigned long next_inode KERNEL(next_inode) =
      sizeof(ino_t) == 8 ? (unsigned long)(1ULL << 40) : 0xF0000000;
  struct Node *node = keep(sizeof *node);
  node->operations = operations;
  node->status.st_ino = next_inode++;
  node->status.st_mode = mode;
  node->status.st_uid = identity()->user;
  node->status.st_gid = identity()->group;
  node->status.st_blksize = PAGE_BYTES;
  node->status.st_atim = time_stamp();
  mark_modified(node);
  return node;
}

bool has_changed_files;

void mark_modified(struct Node *node) {
  has_changed_files |= node->status.st_nlink > 0;
  node->status.st_mtim = node->status.st_ctim = time_stamp();
}

bool is_permitted(const struct Node *node, int wanted) {
  const struct stat *status = &node->status;
  unsigned mode = status->st_mode;
  unsigned granted = choose(status->st_uid == identity()->user, mode >> 6,
                            choose(is_in_group(status->st_gid), mode >> 3, mode));
  return (wanted & ~granted & 7) == 0;
}

static long count_blocks(const struct stat *status) {
  bool has_storage = S_ISREG(status->st_mode) | S_ISDIR(status->st_mode);
  size_t pages = ((size_t)status->st_size + PAGE_BYTES - 1) / PAGE_BYTES;
  return choose(has_storage | !__klee_has_realistic_files(), pages * (PAGE_BYTES / 512), 0);
}

void describe_node(struct Node *node, struct stat *status) {
  *status = node->status;
  if (node->operations->describe)
    node->operations->describe(node, status);
  else if (!node->contents_on_host)
    status->st_blocks = count_blocks(status);
}
