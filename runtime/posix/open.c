/* Opening and creating files. */
#include "tree.h"

#include <linux/memfd.h>

static unsigned creation_mask LASTING(creation_mask) = 022;

long __klee_sys_umask(unsigned mask) {
  unsigned old = creation_mask;
  creation_mask = mask & 0777;
  return old;
}

long check_changeable(const struct Node *directory) {
  if (directory->status.st_nlink == 0)
    return -ENOENT;
  return is_unexpected(!is_permitted(directory, W_OK | X_OK)) ? -EACCES : 0;
}

long create_node(struct Place *place, unsigned mode, const struct Operations *operations) {
  if (place->node)
    return -EEXIST;
  TRY(check_changeable(place->directory));
  place->node = new_node(mode & ~creation_mask, operations);
  place->node->status.st_dev = place->directory->status.st_dev;
  if (certainly(place->directory->status.st_mode & S_ISGID)) {
    place->node->status.st_gid = place->directory->status.st_gid;
    place->node->status.st_mode |= choose(S_ISDIR(mode), S_ISGID, 0);
  }
  add_entry(place->directory, place->name, place->node);
  return 0;
}

static long open_existing(struct Node *node, int flags) {
  unsigned mode = node->status.st_mode;
  if (node->ignores_truncation)
    flags &= ~O_TRUNC;
  if (flags & O_DIRECTORY && !S_ISDIR(mode))
    return -ENOTDIR;
  if (flags & O_PATH)
    return open_node(node, flags & (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (node->target.text || (flags & O_NOFOLLOW && is_unexpected(node->is_behind_link)))
    return -ELOOP;
  bool reads = (flags & O_ACCMODE) != O_WRONLY;
  bool writes = ((flags & O_ACCMODE) != O_RDONLY) | ((flags & O_TRUNC) != 0);
  if (is_unexpected((writes | ((flags & O_CREAT) != 0)) & S_ISDIR(mode)))
    return -EISDIR;
  if (is_unexpected(reads & !is_permitted(node, R_OK)) || (writes & !is_permitted(node, W_OK)))
    return -EACCES;
  if (is_unexpected(S_ISSOCK(mode)))
    return -ENXIO;
  /* Decided here for a symbolic file, so that stdio's test for a terminal does not fork. */
  bool is_stream = writes && is_unexpected(S_ISCHR(mode) | S_ISFIFO(mode));
  long descriptor = open_node(node, flags);
  if (descriptor >= 0 && flags & O_TRUNC && !is_stream)
    resize_regular(node, 0);
  return descriptor;
}

static long open_nameless(struct Node *directory, int flags, unsigned mode) {
  if (!S_ISDIR(directory->status.st_mode))
    return -ENOTDIR;
  if ((flags & O_ACCMODE) == O_RDONLY)
    return -EINVAL;
  TRY(check_changeable(directory));
  struct Node *node = new_node(S_IFREG | (mode & 07777 & ~creation_mask), &regular_operations);
  node->status.st_dev = directory->status.st_dev;
  return open_node(node, flags);
}

static long open_or_create(int base, const char *path, int flags, unsigned mode) {
  struct Place place;
  enum Links links = flags & (O_EXCL | O_NOFOLLOW) ? KEEP_LAST_LINK : FOLLOW_TO_CREATE;
  TRY(find_place(base, path, links, &place));
  if (place.ends_with_slash && (place.entry || !place.node))
    return -EISDIR;
  if (place.node && !(flags & O_EXCL))
    return open_existing(place.node, flags);
  TRY(create_node(&place, S_IFREG | (mode & 07777), &regular_operations));
  return open_node(place.node, flags);
}

long __klee_sys_openat(int base, const char *path, int flags, unsigned mode) {
  if ((flags & (O_CREAT | O_PATH)) == O_CREAT)
    return open_or_create(base, path, flags, mode);
  struct Node *node;
  TRY(find_node(base, path, choose(flags & O_NOFOLLOW, AT_SYMLINK_NOFOLLOW, 0), &node));
  if ((flags & O_TMPFILE) == O_TMPFILE)
    return open_nameless(node, flags, mode);
  return open_existing(node, flags);
}

long __klee_sys_open(const char *path, int flags, unsigned mode) {
  return __klee_sys_openat(AT_FDCWD, path, flags, mode);
}

long __klee_sys_creat(const char *path, unsigned mode) {
  return __klee_sys_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

long __klee_sys_memfd_create(const char *name, unsigned flags) {
  if (!name)
    return -EFAULT;
  return open_node(new_node(S_IFREG | 0777, &regular_operations),
                   O_RDWR | choose(flags & MFD_CLOEXEC, O_CLOEXEC, 0));
}
