/* Listing directories, and the working directory. */
#include "tree.h"

struct DirectoryRecord {
  unsigned long inode;
  long next_position;
  unsigned short size;
  unsigned char type;
  char name[];
};

struct Listing {
  char *buffer;
  size_t size, used;
  long position;
  struct File *file;
};

/* A symbolic name or type goes into the record as it is, without a fork. */
static bool add_record(struct Listing *listing, struct Name name, const struct Node *node) {
  if (listing->position++ < listing->file->offset || !node)
    return true;
  size_t size = (offsetof(struct DirectoryRecord, name) + name.extent + 8) & ~7UL;
  if (size > listing->size - listing->used)
    return false;
  struct DirectoryRecord *record = memset(listing->buffer + listing->used, 0, size);
  record->inode = node->status.st_ino;
  record->next_position = listing->file->offset = listing->position;
  record->size = size;
  record->type = (node->status.st_mode & S_IFMT) >> 12;
  memcpy(record->name, name.text, name.extent);
  listing->used += size;
  return true;
}

long __klee_sys_getdents64(int descriptor, void *buffer, unsigned size) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  struct Node *node = file->node;
  if (!node->directory || !S_ISDIR(node->status.st_mode))
    return -ENOTDIR;
  if (node->status.st_nlink == 0)
    return -ENOENT;
  TRY(list_directory(node));
  struct Listing listing = {.buffer = buffer, .size = size, .file = file};
  bool fits = add_record(&listing, LITERAL_NAME("."), node) &&
              add_record(&listing, LITERAL_NAME(".."), node->directory->parent);
  for (struct Entry *entry = node->directory->first; entry && fits; entry = entry->next) {
    if (__klee_has_realistic_files())
      settle_link(entry);
    fits = add_record(&listing, entry->name, entry->node);
  }
  return fits || listing.used ? (long)listing.used : -EINVAL;
}

/* Writes the directory's path, without the root's slash, if it fits. Returns its length. */
static long write_path(const struct Node *directory, char *buffer, size_t size) {
  if (directory == root_directory())
    return 0;
  const struct Node *parent = directory->directory->parent;
  const struct Entry *entry = parent->directory->first;
  while (entry && entry->node != directory)
    entry = entry->next;
  if (!entry)
    return -ENOENT;
  long start = write_path(parent, buffer, size);
  TRY(start);
  size_t length = name_length(entry->name);
  if (start + 1 + length >= size)
    return -ERANGE;
  buffer[start] = '/';
  memcpy(buffer + start + 1, entry->name.text, length);
  return start + 1 + length;
}

long __klee_sys_getcwd(char *buffer, unsigned long size) {
  if (call_fails(FAIL_GETCWD) || size < sizeof "/")
    return -ERANGE;
  buffer[0] = '/';
  long length = write_path(working_directory(), buffer, size);
  TRY(length);
  length = larger(length, 1);
  buffer[length] = 0;
  return length + 1;
}

static long enter(struct Node *node) {
  if (!node->directory || !S_ISDIR(node->status.st_mode))
    return -ENOTDIR;
  if (is_unexpected(!is_permitted(node, X_OK)))
    return -EACCES;
  changed_directory = node;
  return 0;
}

long __klee_sys_chdir(const char *path) {
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, 0, &node));
  return enter(node);
}

long __klee_sys_fchdir(int descriptor) {
  struct File *file = file_or_path_of(descriptor);
  return file ? enter(file->node) : -EBADF;
}

long __klee_sys_chroot(const char *path) {
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, 0, &node));
  if (!S_ISDIR(node->status.st_mode))
    return -ENOTDIR;
  return is_permitted(node, X_OK) ? -EPERM : -EACCES;
}
