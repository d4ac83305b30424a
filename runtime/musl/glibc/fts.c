/* Walking a tree of files with <fts.h>. Each entry has its own path, after its name and its status.
 */
#include "libc/engine.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_dot(const char *name) { return !strcmp(name, ".") || !strcmp(name, ".."); }

static FTSENT *new_entry(const FTS *walk, FTSENT *parent, const char *name) {
  bool is_root = !parent || parent->fts_level == FTS_ROOTPARENTLEVEL;
  size_t length = strlen(name), head = (sizeof(FTSENT) + length + 15) & -(size_t)16;
  size_t prefix =
      is_root ? 0 : parent->fts_pathlen + (parent->fts_path[parent->fts_pathlen - 1] != '/');
  FTSENT *entry = calloc(1, head + sizeof(struct stat) + prefix + length + 1);
  entry->fts_statp = (struct stat *)((char *)entry + head);
  entry->fts_path = (char *)(entry->fts_statp + 1);
  if (prefix) {
    memcpy(entry->fts_path, parent->fts_path, prefix - 1);
    entry->fts_path[prefix - 1] = '/';
  }
  memcpy(entry->fts_path + prefix, name, length);
  memcpy(entry->fts_name, name, length);
  entry->fts_pathlen = prefix + length;
  entry->fts_namelen = length;
  entry->fts_accpath =
      is_root || walk->fts_options & FTS_NOCHDIR ? entry->fts_path : entry->fts_name;
  entry->fts_parent = parent;
  entry->fts_level = parent ? parent->fts_level + 1 : FTS_ROOTPARENTLEVEL;
  entry->fts_instr = FTS_NOINSTR;
  return entry;
}

static void free_entries(FTSENT *entry) {
  for (FTSENT *next; entry; entry = next) {
    next = entry->fts_link;
    free(entry);
  }
}

static int kind_of(const FTS *walk, FTSENT *entry, bool follows) {
  struct stat *status = entry->fts_statp;
  follows |= (walk->fts_options & FTS_LOGICAL) != 0;
  if (fstatat(walk->fts_rfd, entry->fts_path, status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
    int error = errno;
    if (follows && fstatat(walk->fts_rfd, entry->fts_path, status, AT_SYMLINK_NOFOLLOW) == 0)
      return errno = 0, FTS_SLNONE;
    entry->fts_errno = error;
    memset(status, 0, sizeof *status);
    return FTS_NS;
  }
  if (!S_ISDIR(status->st_mode))
    return S_ISLNK(status->st_mode) ? FTS_SL : S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT;
  entry->fts_dev = status->st_dev;
  entry->fts_ino = status->st_ino;
  entry->fts_nlink = status->st_nlink;
  if (entry->fts_level > FTS_ROOTLEVEL && is_dot(entry->fts_name))
    return FTS_DOT;
  for (FTSENT *above = entry->fts_parent; above->fts_level >= FTS_ROOTLEVEL;
       above = above->fts_parent)
    if (above->fts_ino == entry->fts_ino && above->fts_dev == entry->fts_dev)
      return entry->fts_cycle = above, FTS_DC;
  return FTS_D;
}

/* Puts the entry after those that do not sort after it. */
static void insert(const FTS *walk, FTSENT **list, FTSENT *entry) {
  while (*list && (!walk->fts_compar || walk->fts_compar(list, &entry) <= 0))
    list = &(*list)->fts_link;
  entry->fts_link = *list;
  *list = entry;
}

/* Gives 0 or the reason why the directory cannot be read. */
static int list_children(FTS *walk, FTSENT *parent, bool wants_names_only) {
  int descriptor = openat(walk->fts_rfd, parent->fts_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
  if (!directory)
    return errno;
  bool skips_files =
      (walk->fts_options & (FTS_NOSTAT | FTS_PHYSICAL)) == (FTS_NOSTAT | FTS_PHYSICAL);
  for (const struct dirent *found; (found = readdir(directory));) {
    if (is_dot(found->d_name) && !(walk->fts_options & FTS_SEEDOT))
      continue;
    FTSENT *entry = new_entry(walk, parent, found->d_name);
    bool is_file = found->d_type != DT_DIR && found->d_type != DT_UNKNOWN;
    entry->fts_info =
        wants_names_only || (skips_files && is_file) ? FTS_NSOK : kind_of(walk, entry, false);
    insert(walk, &walk->fts_child, entry);
  }
  closedir(directory);
  return 0;
}

static void forget_children(FTS *walk) {
  free_entries(walk->fts_child);
  walk->fts_child = NULL;
  walk->fts_options &= ~FTS_NAMEONLY;
}

FTS *fts_open(char *const *paths, int options, int (*compare)(const FTSENT **, const FTSENT **)) {
  if (options & ~FTS_OPTIONMASK)
    return errno = EINVAL, NULL;
  for (char *const *path = paths; *path; path++)
    if (!**path)
      return errno = ENOENT, NULL;
  FTS *walk = calloc(1, sizeof *walk);
  walk->fts_compar = (int (*)(const void *, const void *))compare;
  walk->fts_options = options | (options & FTS_LOGICAL ? FTS_NOCHDIR : 0);
  if (walk->fts_options & FTS_NOCHDIR || (walk->fts_rfd = open(".", O_RDONLY | O_CLOEXEC)) < 0) {
    walk->fts_options |= FTS_NOCHDIR;
    walk->fts_rfd = AT_FDCWD;
  }
  /* The walk starts at an entry that stands before the roots. */
  FTSENT *above = new_entry(walk, NULL, "");
  walk->fts_cur = new_entry(walk, above, "");
  walk->fts_cur->fts_info = FTS_INIT;
  for (; *paths; paths++) {
    FTSENT *root = new_entry(walk, above, *paths);
    root->fts_info = kind_of(walk, root, options & FTS_COMFOLLOW);
    insert(walk, &walk->fts_cur->fts_link, root);
  }
  return walk;
}

/* Makes the entry the current one, and the directory that holds it the working directory. */
static FTSENT *visit(FTS *walk, FTSENT *entry) {
  if (!(walk->fts_options & FTS_NOCHDIR) &&
      (fchdir(walk->fts_rfd) != 0 ||
       (entry->fts_level > FTS_ROOTLEVEL && chdir(entry->fts_parent->fts_path) != 0)))
    __klee_unsupported("fts_read in a directory that cannot be entered");
  return walk->fts_cur = entry;
}

static FTSENT *visit_first_time(FTS *walk, FTSENT *entry) {
  if (entry->fts_level == FTS_ROOTLEVEL) {
    const char *slash = strrchr(entry->fts_path, '/');
    if (slash && (slash != entry->fts_path || slash[1]))
      entry->fts_namelen = strlen(strcpy(entry->fts_name, slash + 1));
    walk->fts_dev = entry->fts_dev;
  }
  if (entry->fts_instr == FTS_FOLLOW) {
    entry->fts_info = kind_of(walk, entry, true);
    entry->fts_instr = FTS_NOINSTR;
  }
  return visit(walk, entry);
}

static FTSENT *descend(FTS *walk, FTSENT *entry, int instruction) {
  bool is_skipped =
      instruction == FTS_SKIP || (walk->fts_options & FTS_XDEV && entry->fts_dev != walk->fts_dev);
  if (is_skipped || walk->fts_options & FTS_NAMEONLY)
    forget_children(walk);
  if (!is_skipped && !walk->fts_child)
    entry->fts_errno = list_children(walk, entry, false);
  FTSENT *first = walk->fts_child;
  walk->fts_child = NULL;
  if (first)
    return visit(walk, first);
  entry->fts_info = entry->fts_errno ? FTS_DNR : FTS_DP;
  return entry;
}

FTSENT *fts_read(FTS *walk) {
  FTSENT *entry = walk->fts_cur;
  if (!entry)
    return NULL;
  int instruction = entry->fts_instr;
  entry->fts_instr = FTS_NOINSTR;
  bool is_link = entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE;
  if (instruction == FTS_AGAIN || (instruction == FTS_FOLLOW && is_link)) {
    entry->fts_info = kind_of(walk, entry, instruction == FTS_FOLLOW);
    return entry;
  }
  if (entry->fts_info == FTS_D)
    return descend(walk, entry, instruction);
  FTSENT *parent = entry->fts_parent;
  do {
    FTSENT *next = entry->fts_link;
    free(entry);
    entry = next;
  } while (entry && entry->fts_level > FTS_ROOTLEVEL && entry->fts_instr == FTS_SKIP);
  if (entry)
    return visit_first_time(walk, entry);
  if (parent->fts_level == FTS_ROOTPARENTLEVEL) {
    free(parent);
    errno = 0;
    return walk->fts_cur = NULL;
  }
  parent->fts_info = FTS_DP;
  return visit(walk, parent);
}

FTSENT *fts_children(FTS *walk, int instruction) {
  if (instruction != 0 && instruction != FTS_NAMEONLY)
    return errno = EINVAL, NULL;
  FTSENT *entry = walk->fts_cur;
  errno = 0;
  if (entry->fts_info != FTS_D)
    return entry->fts_info == FTS_INIT ? entry->fts_link : NULL;
  forget_children(walk);
  walk->fts_options |= instruction;
  errno = list_children(walk, entry, instruction);
  return walk->fts_child;
}

int fts_set(FTS *walk, FTSENT *entry, int instruction) {
  (void)walk;
  if (instruction < 0 || instruction > FTS_SKIP)
    return errno = EINVAL, 1;
  entry->fts_instr = instruction;
  return 0;
}

int fts_close(FTS *walk) {
  for (FTSENT *entry = walk->fts_cur, *parent; entry; entry = parent) {
    parent = entry->fts_parent;
    free_entries(entry);
  }
  forget_children(walk);
  int result = 0;
  if (!(walk->fts_options & FTS_NOCHDIR)) {
    result = fchdir(walk->fts_rfd);
    close(walk->fts_rfd);
  }
  free(walk);
  return result;
}

#ifdef __x86_64__
#define SAME_FOR_64_BITS(name)                                                                     \
  extern __typeof(fts64_##name) fts64_##name __attribute__((__alias__("fts_" #name)))
SAME_FOR_64_BITS(open);
SAME_FOR_64_BITS(read);
SAME_FOR_64_BITS(children);
SAME_FOR_64_BITS(set);
SAME_FOR_64_BITS(close);
#endif
