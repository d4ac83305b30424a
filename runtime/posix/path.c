/* From a path name to a place in the tree.
 *
 * The symbolic end of a name forks into the empty name, ".", "..", each file of the path's own,
 * and one name that is free and stays symbolic. Anything else (a symbolic name with a slash, or in
 * a directory of the host) is fixed to one example, and counted as a loss. */
#include "tree.h"

enum { MOST_LINKS = 40, LONGEST_NAME = 255 };

static bool is_dot(struct Name name) { return same_name(name, LITERAL_NAME(".")); }

static bool is_dot_dot(struct Name name) { return same_name(name, LITERAL_NAME("..")); }

static struct Name after(struct Name name, size_t count) {
  return (struct Name){name.text + count, name.extent - count, name.is_symbolic};
}

/* The concrete bytes up to the first slash; symbolic if a symbolic byte comes first. */
static struct Name first_component(struct Name path) {
  size_t length = 0;
  for (; length < path.extent; length++) {
    if (path.is_symbolic && klee_is_symbolic(path.text[length]))
      return path;
    if (path.text[length] == '/')
      break;
  }
  return (struct Name){path.text, length, false};
}

/* Returns the rest of a path either concrete, or as one symbolic component that is fit to keep. */
static struct Name narrow(struct Node *directory, struct Name rest) {
  if (rest.text[0] == 0)
    return LITERAL_NAME("");
  if (is_dot(rest))
    return LITERAL_NAME(".");
  if (is_dot_dot(rest))
    return LITERAL_NAME("..");
  bool is_replayed = !directory->host_path.text || directory == start_directory();
  return is_replayed && !has_slash(rest) ? rest : fix_name(rest);
}

static long step(struct Node *directory, struct Name name, struct Place *place) {
  if (!directory->directory || !S_ISDIR(directory->status.st_mode))
    return -ENOTDIR;
  if (is_unexpected(!is_permitted(directory, X_OK)))
    return -EACCES;
  if (name_length(name) > LONGEST_NAME)
    return -ENAMETOOLONG;
  *place = (struct Place){.directory = directory, .name = name};
  if (!name.is_symbolic && is_dot(name))
    place->node = directory;
  else if (!name.is_symbolic && is_dot_dot(name))
    place->node = directory->directory->parent;
  else if ((place->entry = find_entry(directory, name)))
    place->node = place->entry->node;
  return 0;
}

static long walk(struct Node *directory, struct Name path, enum Links links, struct Place *place,
                 int *links_left);

static long follow(struct Place *place, enum Links links, int *links_left) {
  if (!place->node || !place->node->target.text)
    return 0;
  if (--*links_left < 0)
    return -ELOOP;
  return walk(place->directory, place->node->target, links, place, links_left);
}

static long walk(struct Node *directory, struct Name path, enum Links links, struct Place *place,
                 int *links_left) {
  if (first_component(path).is_symbolic)
    path = narrow(directory, path);
  if (path.extent == 0)
    return -ENOENT;
  /* A path that is still one symbolic component has been narrowed already. */
  bool is_narrowed = first_component(path).is_symbolic;
  if (!is_narrowed && path.text[0] == '/')
    directory = root_directory();
  *place = (struct Place){.directory = directory, .node = directory};

  bool ends_with_slash = false;
  while (path.extent > 0) {
    struct Name name = first_component(path);
    if (name.extent == 0) {
      ends_with_slash = true;
      path = after(path, 1);
      continue;
    }
    if (name.is_symbolic && !is_narrowed && path.text[0] == 0)
      break;
    TRY(follow(place, FOLLOW_LINKS, links_left));
    if (!place->node)
      return -ENOENT;
    if (name.is_symbolic && !is_narrowed) {
      path = narrow(place->node, path);
      is_narrowed = true;
      continue;
    }
    TRY(step(place->node, name, place));
    ends_with_slash = false;
    path = after(path, name.extent);
  }

  if (links == FOLLOW_LINKS || (links == FOLLOW_TO_CREATE && !ends_with_slash))
    TRY(follow(place, links, links_left));
  place->ends_with_slash |= ends_with_slash;
  return 0;
}

static long find_base(int base, struct Node **node) {
  if (base == AT_FDCWD) {
    *node = working_directory();
    return 0;
  }
  struct File *file = file_or_path_of(base);
  if (!file)
    return -EBADF;
  *node = file->node;
  return 0;
}

long find_place(int base, const char *path, enum Links links, struct Place *place) {
  if (!path)
    return -EFAULT;
  struct Name name = name_of(path);
  if (is_too_long(name))
    return -ENAMETOOLONG;
  /* An absolute name can lead to the symbolic files too. */
  struct Node *directory = start_directory();
  if (!certainly(path[0] == '/'))
    TRY(find_base(base, &directory));
  int links_left = MOST_LINKS;
  long result = walk(directory, name, links, place, &links_left);
  struct Node *asked = result < 0 ? NULL : place->node ? place->node : place->directory;
  if (!asked || (asked->host_path.text && !S_ISCHR(asked->status.st_mode)))
    __klee_hold_fixed("which files the host has");
  return result;
}

long find_node(int base, const char *path, int flags, struct Node **node) {
  if (flags & AT_EMPTY_PATH && (!path || path[0] == 0))
    return find_base(base, node);
  struct Place place;
  TRY(find_place(base, path, flags & AT_SYMLINK_NOFOLLOW ? KEEP_LAST_LINK : FOLLOW_LINKS, &place));
  bool needs_directory = place.ends_with_slash;
  if (needs_directory)
    TRY(follow(&place, FOLLOW_LINKS, &(int){MOST_LINKS}));
  if (!place.node)
    return -ENOENT;
  if (needs_directory && !S_ISDIR(place.node->status.st_mode))
    return -ENOTDIR;
  *node = place.node;
  return 0;
}
