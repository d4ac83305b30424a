/* Making, removing and moving names in the path's own tree. */
#include "tree.h"

#include <linux/fs.h>

/* A directory's links are its name, its "." and each subdirectory's "..". */
static void count_subdirectory(struct Node *parent, const struct Node *node, int change) {
  if (!klee_is_symbolic(node->status.st_mode) && S_ISDIR(node->status.st_mode) &&
      parent->status.st_nlink + change >= 2)
    parent->status.st_nlink += change;
}

long __klee_sys_mkdirat(int base, const char *path, unsigned mode) {
  struct Place place;
  TRY(find_place(base, path, KEEP_LAST_LINK, &place));
  TRY(create_node(&place, S_IFDIR | (mode & 01777), &regular_operations));
  place.node->directory = keep(sizeof *place.node->directory);
  place.node->directory->parent = place.directory;
  place.node->status.st_nlink = 2;
  place.node->status.st_size = PAGE_BYTES;
  count_subdirectory(place.directory, place.node, 1);
  return 0;
}

long __klee_sys_mkdir(const char *path, unsigned mode) {
  return __klee_sys_mkdirat(AT_FDCWD, path, mode);
}

/* A free place for anything but a directory. */
static long find_free_place(int base, const char *path, struct Place *place) {
  TRY(find_place(base, path, KEEP_LAST_LINK, place));
  if (place->node)
    return -EEXIST;
  return place->ends_with_slash ? -ENOENT : 0;
}

long __klee_sys_mknodat(int base, const char *path, unsigned mode) {
  struct Place place;
  TRY(find_free_place(base, path, &place));
  switch (mode & S_IFMT) {
  case 0:
  case S_IFREG:
    return create_node(&place, S_IFREG | (mode & 07777), &regular_operations);
  case S_IFSOCK:
    return create_node(&place, S_IFSOCK | (mode & 07777), &regular_operations);
  case S_IFIFO:
    return create_node(&place, S_IFIFO | (mode & 07777), &pipe_operations);
  case S_IFCHR:
  case S_IFBLK:
  case S_IFDIR:
    return -EPERM;
  default:
    return -EINVAL;
  }
}

long __klee_sys_mknod(const char *path, unsigned mode) {
  return __klee_sys_mknodat(AT_FDCWD, path, mode);
}

long __klee_sys_symlinkat(const char *target, int base, const char *path) {
  if (!target)
    return -EFAULT;
  if (target[0] == 0)
    return -ENOENT;
  struct Name text = name_of(target);
  if (is_too_long(text))
    return -ENAMETOOLONG;
  struct Place place;
  TRY(find_free_place(base, path, &place));
  TRY(create_node(&place, S_IFLNK, &regular_operations));
  place.node->target = keep_name(text);
  place.node->status.st_mode = S_IFLNK | 0777;
  place.node->status.st_size = name_length(place.node->target);
  return 0;
}

long __klee_sys_symlink(const char *target, const char *path) {
  return __klee_sys_symlinkat(target, AT_FDCWD, path);
}

long __klee_sys_linkat(int old_base, const char *old_path, int base, const char *path, int flags) {
  if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
    return -EINVAL;
  struct Node *node;
  TRY(find_node(old_base, old_path, flags & AT_SYMLINK_FOLLOW ? flags : flags | AT_SYMLINK_NOFOLLOW,
                &node));
  struct Place place;
  TRY(find_free_place(base, path, &place));
  if (node->status.st_dev != place.directory->status.st_dev)
    return -EXDEV;
  TRY(check_changeable(place.directory));
  if (is_unexpected(S_ISDIR(node->status.st_mode)))
    return -EPERM;
  add_entry(place.directory, place.name, node);
  return 0;
}

long __klee_sys_link(const char *old_path, const char *path) {
  return __klee_sys_linkat(AT_FDCWD, old_path, AT_FDCWD, path, 0);
}

static long check_removable(const struct Place *place) {
  TRY(check_changeable(place->directory));
  unsigned user = identity()->user;
  bool is_protected = place->directory->status.st_uid != user &&
                      place->node->status.st_uid != user &&
                      place->directory->status.st_mode & S_ISVTX;
  return is_protected ? -EPERM : 0;
}

static long check_empty(struct Node *directory) {
  TRY(list_directory(directory));
  for (struct Entry *entry = directory->directory->first; entry; entry = entry->next)
    if (entry->node)
      return -ENOTEMPTY;
  return 0;
}

static void remove_entry(const struct Place *place) {
  place->entry->node = NULL;
  place->node->status.st_nlink--;
  count_subdirectory(place->directory, place->node, -1);
  mark_modified(place->directory);
}

static long remove_directory(const struct Place *place) {
  if (!place->entry) {
    if (!place->name.text)
      return -EBUSY;
    return place->name.extent == 1 ? -EINVAL : -ENOTEMPTY;
  }
  TRY(check_removable(place));
  if (!S_ISDIR(place->node->status.st_mode))
    return -ENOTDIR;
  TRY(check_empty(place->node));
  remove_entry(place);
  place->node->status.st_nlink = 0;
  return 0;
}

static long remove_file(const struct Place *place) {
  if (place->ends_with_slash || !place->entry)
    return S_ISDIR(place->node->status.st_mode) ? -EISDIR : -ENOTDIR;
  TRY(check_removable(place));
  if (is_unexpected(S_ISDIR(place->node->status.st_mode)))
    return -EISDIR;
  remove_entry(place);
  return 0;
}

long __klee_sys_unlinkat(int base, const char *path, int flags) {
  if (flags & ~AT_REMOVEDIR)
    return -EINVAL;
  struct Place place;
  TRY(find_place(base, path, KEEP_LAST_LINK, &place));
  if (!place.node)
    return -ENOENT;
  return flags ? remove_directory(&place) : remove_file(&place);
}

long __klee_sys_unlink(const char *path) { return __klee_sys_unlinkat(AT_FDCWD, path, 0); }

long __klee_sys_rmdir(const char *path) {
  return __klee_sys_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

static bool contains(const struct Node *ancestor, const struct Node *directory) {
  while (directory != ancestor && directory != root_directory())
    directory = directory->directory->parent;
  return directory == ancestor;
}

static void put_entry(const struct Place *place, struct Node *node) {
  add_entry(place->directory, place->name, node);
  count_subdirectory(place->directory, node, 1);
}

/* A directory that gets a new parent has its ".." rewritten. */
static long check_reparenting(const struct Place *from, const struct Place *to) {
  bool is_refused = S_ISDIR(from->node->status.st_mode) & !is_permitted(from->node, W_OK);
  return from->directory != to->directory && is_unexpected(is_refused) ? -EACCES : 0;
}

static long replace_target(const struct Place *from, const struct Place *to) {
  bool moves_directory = S_ISDIR(from->node->status.st_mode);
  if (is_unexpected(moves_directory != S_ISDIR(to->node->status.st_mode)))
    return choose(moves_directory, -ENOTDIR, -EISDIR);
  TRY(check_reparenting(from, to));
  if (to->node->directory)
    TRY(check_empty(to->node));
  remove_entry(to);
  if (certainly(moves_directory))
    to->node->status.st_nlink = 0;
  return 0;
}

static long check_move(const struct Place *from, const struct Place *to, unsigned flags) {
  if (from->directory->status.st_dev != to->directory->status.st_dev)
    return -EXDEV;
  if (from->node && !from->entry)
    return -EBUSY;
  if (to->node && !to->entry)
    return flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY;
  if (!from->node || (flags & RENAME_EXCHANGE && !to->node))
    return -ENOENT;
  if (flags & RENAME_NOREPLACE && to->node)
    return -EEXIST;
  if ((from->ends_with_slash || to->ends_with_slash) && !S_ISDIR(from->node->status.st_mode))
    return -ENOTDIR;
  if (contains(from->node, to->directory))
    return -EINVAL;
  if (to->node && contains(to->node, from->directory))
    return flags & RENAME_EXCHANGE ? -EINVAL : -ENOTEMPTY;
  if (from->node == to->node)
    return 0;
  TRY(check_removable(from));
  return to->node ? check_removable(to) : check_changeable(to->directory);
}

long __klee_sys_renameat2(int old_base, const char *old_path, int base, const char *path,
                          unsigned flags) {
  if ((flags != 0) & (flags != RENAME_NOREPLACE) & (flags != RENAME_EXCHANGE))
    return -EINVAL;
  struct Place from, to;
  TRY(find_place(old_base, old_path, KEEP_LAST_LINK, &from));
  TRY(find_place(base, path, KEEP_LAST_LINK, &to));
  TRY(check_move(&from, &to, flags));
  if (from.node == to.node)
    return 0;
  if (flags & RENAME_EXCHANGE) {
    TRY(check_reparenting(&from, &to));
    TRY(check_reparenting(&to, &from));
    remove_entry(&to);
    put_entry(&from, to.node);
  } else {
    TRY(to.node ? replace_target(&from, &to) : check_reparenting(&from, &to));
  }
  remove_entry(&from);
  put_entry(&to, from.node);
  return 0;
}

long __klee_sys_renameat(int old_base, const char *old_path, int base, const char *path) {
  return __klee_sys_renameat2(old_base, old_path, base, path, 0);
}

long __klee_sys_rename(const char *old_path, const char *path) {
  return __klee_sys_renameat2(AT_FDCWD, old_path, AT_FDCWD, path, 0);
}
