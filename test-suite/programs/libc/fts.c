// paths: 1
// complete: yes
// The entries of fts_read, their kinds and their paths are glibc's.
// RUN: rm -rf tree && KTEST_FILE=out/test000001.ktest ./native | diff - stdout
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int by_name(const FTSENT **left, const FTSENT **right) {
  return strcmp((*left)->fts_name, (*right)->fts_name);
}

int main(void) {
  mkdir("tree", 0700), mkdir("tree/empty", 0700), mkdir("tree/inner", 0700), mkdir("tree/skipped", 0700);
  close(creat("tree/inner/file", 0600)), close(creat("tree/skipped/file", 0600));
  symlink("..", "tree/inner/up"), symlink("nowhere", "tree/dangling");
  static const int modes[] = {FTS_PHYSICAL, FTS_LOGICAL, FTS_PHYSICAL | FTS_NOCHDIR | FTS_SEEDOT,
                              FTS_PHYSICAL | FTS_NOSTAT};
  for (int mode = 0; mode < 4; mode++) {
    FTS *walk = fts_open((char *[]){"tree/inner/file", "tree", "absent", NULL}, modes[mode], by_name);
    for (FTSENT *entry; (entry = fts_read(walk));) {
      printf("%d %d %s %s %s %d\n", entry->fts_info, entry->fts_level, entry->fts_path, entry->fts_name,
             entry->fts_accpath, faccessat(AT_FDCWD, entry->fts_accpath, F_OK, AT_SYMLINK_NOFOLLOW));
      if (strcmp(entry->fts_name, "skipped") == 0)
        fts_set(walk, entry, FTS_SKIP);
      if (strcmp(entry->fts_name, "inner") == 0)
        for (FTSENT *child = fts_children(walk, 0); child; child = child->fts_link)
          printf("  %s\n", child->fts_name);
    }
    fts_close(walk);
  }
}
