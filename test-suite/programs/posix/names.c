// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// Directories, links and renaming give Linux's answers, errors included.
#include "inputs/check.h"
#include <dirent.h>
#include <limits.h>
#include <stdio.h>

static int lists(const char *path, const char *expected) {
  struct dirent **entries;
  char names[64] = "";
  int count = scandir(path, &entries, NULL, alphasort);
  for (int index = 0; index < count; index++)
    strcat(strcat(names, entries[index]->d_name), entries[index]->d_type == DT_DIR ? "/" : " ");
  return !strcmp(names, expected);
}

static void directories(void) {
  OK(mkdir("top", 0777));
  OK(mkdir("top/sub/", 0777));
  put("top//./sub/../file", "one");
  assert(lists("top", "./../file sub/"));
  FAILS(mkdir("top", 0777), EEXIST);
  FAILS(mkdir("absent/sub", 0777), ENOENT);
  FAILS(mkdir("top/file/sub", 0777), ENOTDIR);
  FAILS(open("top/file/", O_RDONLY), ENOTDIR);
  FAILS(open("top/file", O_RDONLY | O_DIRECTORY), ENOTDIR);
  FAILS(open("top", O_WRONLY), EISDIR);
  FAILS(open("new/", O_WRONLY | O_CREAT, 0666), EISDIR);
  FAILS(open("", O_RDONLY), ENOENT);
  FAILS(unlink("top"), EISDIR);
  FAILS(rmdir("top"), ENOTEMPTY);
  FAILS(rmdir("top/file"), ENOTDIR);
  FAILS(rmdir("top/sub/."), EINVAL);
  char name[300] = "";
  FAILS(mkdir(memset(name, 'x', 256), 0777), ENAMETOOLONG);

  int top = open("top", O_RDONLY | O_DIRECTORY);
  FAILS(read(top, name, 1), EISDIR);
  assert(READS(openat(top, "file", O_RDONLY), "one"));
  OK(chmod("top", 0500));
  FAILS(unlinkat(top, "file", 0), EACCES);
  OK(fchmod(top, 0600));
  FAILS(access("top/file", F_OK), EACCES);
  OK(fchmod(top, 0700));
}

static void links(void) {
  char target[8];
  OK(link("top/file", "hard"));
  OK(symlink("top/sub", "soft"));
  OK(symlink("loop", "loop"));
  OK(symlink("made", "dangling"));
  put("hard", "two");
  assert(HOLDS("soft/../file", "two") && status_of("hard").st_nlink == 2);
  assert(S_ISLNK(status_of("soft").st_mode) && S_ISDIR(status_of("soft/").st_mode));
  assert(readlink("soft", target, 3) == 3 && !memcmp(target, "top", 3));
  put("dangling", "three");
  assert(HOLDS("made", "three"));
  FAILS(readlink("hard", target, 8), EINVAL);
  FAILS(open("loop", O_RDONLY), ELOOP);
  FAILS(open("dangling", O_RDONLY | O_NOFOLLOW), ELOOP);
  FAILS(link("top", "again"), EPERM);
  FAILS(symlink("x", "hard"), EEXIST);
  FAILS(rmdir("soft"), ENOTDIR);
  OK(unlink("soft"));
  OK(unlink("hard"));
  assert(status_of("top/file").st_nlink == 1);
}

static void renaming(void) {
  FAILS(rename("top", "top/sub/inside"), EINVAL);
  FAILS(rename("top/sub", "top"), ENOTEMPTY);
  FAILS(rename("made", "top/sub"), EISDIR);
  FAILS(rename("top/sub", "made"), ENOTDIR);
  FAILS(rename("absent", "made"), ENOENT);
  FAILS(renameat2(AT_FDCWD, "made", AT_FDCWD, "top/file", RENAME_NOREPLACE), EEXIST);
  OK(rename("made", "made"));
  OK(renameat2(AT_FDCWD, "made", AT_FDCWD, "top/file", RENAME_EXCHANGE));
  assert(HOLDS("made", "two") && HOLDS("top/file", "three"));
  OK(rename("made", "top/file"));
  assert(HOLDS("top/file", "two") && access("made", F_OK) == -1);
}

static void working_directory(void) {
  char start[PATH_MAX], now[PATH_MAX];
  assert(getcwd(start, sizeof start) && !getcwd(now, 2) && errno == ERANGE);
  OK(chdir("top/sub"));
  OK(rename("../../top", "../../moved"));
  assert(!strcmp(getcwd(now, sizeof now) + strlen(start), "/moved/sub"));
  assert(HOLDS(strcat(now, "/../file"), "two"));
  OK(rmdir("../sub"));
  FAILS(mkdir("orphan", 0777), ENOENT);
  assert(!getcwd(now, sizeof now) && errno == ENOENT);
  OK(chdir("/.."));
  assert(!strcmp(getcwd(now, sizeof now), "/"));
  OK(chdir(start));
  assert(lists("moved", "./../file "));
}

int main(void) {
  directories();
  links();
  renaming();
  working_directory();
}
