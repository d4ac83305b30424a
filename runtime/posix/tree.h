/* The path's view of the file system: the host's tree, copied as it is visited and changed only
 * here. */
#ifndef KLEE_POSIX_TREE_H
#define KLEE_POSIX_TREE_H

#include "file.h"

struct Entry {
  struct Name name;
  /* NULL once removed. The entry stays, to hide the host's and to keep positions in a listing. */
  struct Node *node;
  bool is_from_host;
  struct Entry *next;
};

struct Directory {
  struct Node *parent;
  struct Entry *first, *last;
  bool is_listed;
};

struct Node *root_directory(void) SHARED(root_directory);
/* Where the program started, and where the symbolic files are. */
struct Node *start_directory(void) SHARED(start_directory);
extern struct Node *changed_directory LASTING(changed_directory);
static inline struct Node *working_directory(void) {
  return changed_directory ? changed_directory : start_directory();
}

/* The --sym-files, which join the start directory when it is first used. */
extern struct Entry *symbolic_entries KERNEL(symbolic_entries);

/* A symbolic name forks once for each of the path's own entries, and never matches the host's. */
struct Entry *find_entry(struct Node *directory, struct Name name) SHARED(find_entry);
/* Gives the node one more name. */
void add_entry(struct Node *directory, struct Name name, struct Node *node) SHARED(add_entry);
/* Forks on whether a symbolic file A is a link, and if so makes it one, to the file A.lnk. */
void settle_link(struct Entry *entry) SHARED(settle_link);
/* Makes the entries complete. */
long list_directory(struct Node *directory) SHARED(list_directory);

/* Where a path name leads. */
struct Place {
  struct Node *directory;
  struct Name name;
  /* NULL if the name is free, and for "/", "." and "..". */
  struct Entry *entry;
  /* NULL if the name is free. */
  struct Node *node;
  bool ends_with_slash;
};

/* Creating a file gives up at a final slash, before it follows the link that is there. */
enum Links { KEEP_LAST_LINK, FOLLOW_LINKS, FOLLOW_TO_CREATE };

/* Succeeds if all but the last component exist. `base` is a descriptor or AT_FDCWD. */
long find_place(int base, const char *path, enum Links links, struct Place *place)
    SHARED(find_place);

enum { FINDING_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH };
/* Finds an existing file, honouring those flags. */
long find_node(int base, const char *path, int flags, struct Node **node) SHARED(find_node);
/* Whether entries may be added to or removed from the directory: 0 or -errno. */
long check_changeable(const struct Node *directory) SHARED(check_changeable);
/* Makes a file in a free place. The creation mask applies to `mode`. */
long create_node(struct Place *place, unsigned mode, const struct Operations *operations)
    SHARED(create_node);

#endif
