/* Walking a tree of files, with GNU's flags. */
#include "approximate.h"
#include "libc/engine.h"
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* When links are followed, each directory is visited once. */
struct visited {
  struct visited *next;
  dev_t device;
  ino_t inode;
};

struct walk {
  __nftw_func_t visit;
  __ftw_func_t visit_plainly;
  int flags;
  dev_t device;
  struct visited *visited;
  char path[PATH_MAX];
};

static int report(struct walk *walk, const struct stat *status, int kind, struct FTW place) {
  if (walk->visit)
    return walk->visit(walk->path, status, kind, &place);
  return walk->visit_plainly(walk->path, status, kind == FTW_SLN ? FTW_NS : kind);
}

static bool is_new(struct walk *walk, const struct stat *status) {
  for (struct visited *old = walk->visited; old; old = old->next)
    if (old->device == status->st_dev && old->inode == status->st_ino)
      return false;
  struct visited *new = malloc(sizeof *new);
  if (new) {
    *new = (struct visited){walk->visited, status->st_dev, status->st_ino};
    walk->visited = new;
  }
  return true;
}

/* Turns `action` into "go on" if the visitor's results are actions. */
static int without(const struct walk *walk, int action, int result) {
  return walk->flags & FTW_ACTIONRETVAL && result == action ? FTW_CONTINUE : result;
}

static int walk_entry(struct walk *walk, struct FTW place);

static int walk_children(struct walk *walk, DIR *directory, int level) {
  size_t length = strlen(walk->path), base = length + (walk->path[length - 1] != '/');
  int result = 0;
  for (struct dirent *entry; !result && (entry = readdir(directory));) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
      continue;
    if (base + strlen(entry->d_name) >= PATH_MAX)
      __klee_unsupported("walking to a path longer than PATH_MAX");
    walk->path[base - 1] = '/';
    strcpy(walk->path + base, entry->d_name);
    result = without(walk, FTW_SKIP_SUBTREE, walk_entry(walk, (struct FTW){base, level}));
  }
  walk->path[length] = '\0';
  return without(walk, FTW_SKIP_SIBLINGS, result);
}

static int walk_directory(struct walk *walk, const struct stat *status, struct FTW place) {
  DIR *directory = opendir(walk->path);
  if (!directory)
    return errno == EACCES ? report(walk, status, FTW_DNR, place) : -1;
  int result = walk->flags & FTW_DEPTH ? 0 : report(walk, status, FTW_D, place);
  result = result ?: walk_children(walk, directory, place.level + 1);
  closedir(directory);
  return !result && walk->flags & FTW_DEPTH ? report(walk, status, FTW_DP, place) : result;
}

static int walk_entry(struct walk *walk, struct FTW place) {
  struct stat status = {0};
  bool follows_links = !(walk->flags & FTW_PHYS);
  if ((follows_links ? stat : lstat)(walk->path, &status)) {
    if (errno != ENOENT && (errno != EACCES || !place.level))
      return -1;
    if (follows_links && !lstat(walk->path, &status) && S_ISLNK(status.st_mode))
      return report(walk, &status, FTW_SLN, place);
    return place.level ? report(walk, &status, FTW_NS, place) : -1;
  }
  if (!place.level)
    walk->device = status.st_dev;
  if (walk->flags & FTW_MOUNT && status.st_dev != walk->device)
    return 0;
  if (!S_ISDIR(status.st_mode))
    return report(walk, &status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, place);
  return follows_links && !is_new(walk, &status) ? 0 : walk_directory(walk, &status, place);
}

static int walk_from(const char *path, struct walk *walk) {
  size_t length = strlen(path);
  if (!length || length >= PATH_MAX) {
    errno = length ? ENAMETOOLONG : ENOENT;
    return -1;
  }
  while (length > 1 && path[length - 1] == '/')
    length--;
  char *slash = memrchr(memcpy(walk->path, path, length), '/', length);
  int result = walk_entry(walk, (struct FTW){slash ? slash + 1 - walk->path : 0, 0});
  for (struct visited *old; (old = walk->visited); free(old))
    walk->visited = old->next;
  return without(walk, FTW_SKIP_SUBTREE, without(walk, FTW_SKIP_SIBLINGS, result));
}

int nftw(const char *path, __nftw_func_t visit, int, int flags) {
  if (flags & ~(FTW_PHYS | FTW_MOUNT | FTW_CHDIR | FTW_DEPTH | FTW_ACTIONRETVAL)) {
    errno = EINVAL;
    return -1;
  }
  if (flags & FTW_CHDIR)
    __klee_approximate("FTW_CHDIR");
  return walk_from(path, &(struct walk){visit, .flags = flags});
}

int ftw(const char *path, __ftw_func_t visit, int) {
  return walk_from(path, &(struct walk){.visit_plainly = visit});
}

/* With 32 bits, i386/large_status.c has these. */
#ifdef __x86_64__
extern typeof(nftw64) nftw64 __attribute__((alias("nftw")));
extern typeof(ftw64) ftw64 __attribute__((alias("ftw")));
#endif
