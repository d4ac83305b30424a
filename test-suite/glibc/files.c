/* What the library works out above the system calls: patterns of paths, walks and listings. */
#include "case.h"
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static int by_text(const void *left, const void *right) { return strcmp(left, right); }

static void patterns(void) {
  const char *pattern = joined("a|b|d|d/|d/|e/|*|*|*|?|.|/|[ab]|[!a]|link|lost|\\a|[", 4);
  int flags = random_bits() & random_bits() &
              (GLOB_MARK | GLOB_NOCHECK | GLOB_NOESCAPE | GLOB_DOOFFS | GLOB_ERR | GLOB_BRACE);
  /* Every match stays below the driver's own directory. */
  char *path = strcat(strcpy(room(), "top/"), pattern);
  glob_t found = {.gl_offs = 2};
  int result;
  begin("glob");
  say_text(path), NUMBER(flags), NUMBER(result = glob(path, flags, NULL, &found));
  for (size_t index = 0; !result && index < found.gl_pathc; index++)
    TEXT(found.gl_pathv[index + (flags & GLOB_DOOFFS ? 2 : 0)]);
  globfree(&found);
  errno = 0;
  end();
}

/* The order of a directory is the file system's, so the visits are sorted. */
static char visits[30][40];
static size_t visit_count;
static int answer;

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place) {
  sprintf(visits[visit_count++], "%s,%d,%d,%d", path, kind, place ? place->base : 0,
          place ? place->level : 0);
  return strcmp(path, "top/d") || answer != FTW_SKIP_SUBTREE ? 0 : answer;
}

static int visit_plainly(const char *path, const struct stat *status, int kind) {
  return visit(path, status, kind, NULL);
}

static void walks(void) {
  static const char *const roots[] = {"top",      "top/",     "top/d//", "top/a",
                                      "top/link", "top/lost", "none",    ""};
  const char *root = PICK(roots);
  int flags = random_bits() & (FTW_PHYS | FTW_MOUNT | FTW_DEPTH | FTW_ACTIONRETVAL),
      descriptors = between(0, 3);
  bool is_plain = !below(4);
  answer = !is_plain && flags & FTW_ACTIONRETVAL && below(2) ? FTW_SKIP_SUBTREE : 0;
  visit_count = 0;
  begin("nftw");
  SAY("%s %d %d %d", root, is_plain, flags, answer);
  int result =
      is_plain ? ftw(root, visit_plainly, descriptors) : nftw(root, visit, descriptors, flags);
  SAY("%d %d", result, result ? errno : 0);
  qsort(visits, visit_count, sizeof *visits, by_text);
  for (size_t index = 0; index < visit_count; index++)
    TEXT(visits[index]);
  errno = 0;
  end();
}

static void listings(void) {
  struct dirent **entries;
  bool by_version = below(2);
  int count = scandir("top", &entries, NULL, by_version ? versionsort : alphasort);
  begin("scandir");
  for (int index = 0; index < count; index++)
    TEXT(entries[index]->d_name), free(entries[index]);
  free(entries);
  end();

  char *path = strcat(strcpy(room(), "top/"), joined("a|d/|e/|./|d/../|/|link|lost|none", 3));
  char *resolved = room(), *directory = getcwd(NULL, 0), *block;
  CASE("realpath", say_text(path), resolved = realpath(path, resolved),
       TEXT(resolved ? resolved + strlen(directory) : NULL), NUMBER(resolved ? 0 : errno),
       NUMBER(!(block = canonicalize_file_name(path))), free(block), errno = 0);
  size_t size = below(3);
  CASE("getcwd", NUMBER(size), NUMBER(!(block = getcwd(NULL, size))), free(block),
       NUMBER(!getcwd(room(), size)));
  free(directory);
}

static void run(void) {
  static const char *const names[] = {"top/a",  "top/ab",  "top/b10",  "top/b9",
                                      "top/.b", "top/d/a", "top/d/e/b"};
  mkdir("top", 0700), mkdir("top/d", 0700), mkdir("top/d/e", 0700), mkdir("top/e", 0700);
  for (size_t index = 0; index < COUNT(names); index++)
    close(creat(names[index], 0600));
  symlink("a", "top/link"), symlink("none", "top/lost");
  REPEAT(30) patterns(), patterns(), patterns(), walks(), listings();
}
