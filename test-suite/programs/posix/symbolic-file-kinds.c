// klee: --posix-runtime
// args: --sym-files 1 3 --sym-stdin 2 --sym-stdout
// complete: yes
// Whatever a program learns of a symbolic file's kind, mode and time also holds on replay.
// RUN: for test in out/*.ktest; do klee-replay ./native $test 2>&1; done | grep ^found | sort -u | %check
// CHECK: found directory
// CHECK-NEXT: found executable from the future
// CHECK-NEXT: found input directory
// CHECK-NEXT: found input pipe
// CHECK-NEXT: found input terminal
// CHECK-NEXT: found link
// CHECK-NEXT: found output pipe
// CHECK-NEXT: found output terminal
// CHECK-NEXT: found pipe
// CHECK-NEXT: found socket
// CHECK-NEXT: found terminal
// CHECK-NEXT: found unreadable
// CHECK-NOT: found
#include "inputs/check.h"
#include <dirent.h>
#include <stdio.h>

static int found(const char *what) { return printf("found %s\n", what), 0; }

static int is_listed(const char *name) {
  DIR *directory = opendir(".");
  struct dirent *entry;
  while ((entry = readdir(directory)) && strcmp(entry->d_name, name))
    continue;
  return closedir(directory), entry != NULL;
}

int main(void) {
  char bytes[8];
  struct stat file, input, output;
  OK(stat("A", &file) | fstat(0, &input) | fstat(1, &output));
  if (S_ISCHR(file.st_mode))
    return READS(open("A", O_RDONLY), "\4\n\177") ? found("terminal") : 0;
  if (is_listed("A.lnk"))
    return assert(readlink("A", bytes, 8) == 5), OK(access("A.lnk", F_OK)), found("link");
  FAILS(readlink("A", bytes, 8), EINVAL);
  if (S_ISDIR(file.st_mode))
    return OK(rmdir("A")), found("directory");
  if (S_ISSOCK(file.st_mode))
    return found("socket");
  if (S_ISFIFO(file.st_mode))
    return READS(open("A", O_RDONLY), "abc") ? found("pipe") : 0;
  if (access("A", R_OK))
    return FAILS(open("A", O_RDONLY), EACCES), found("unreadable");
  if (file.st_mtime == 2000000000 && !access("A", X_OK))
    return found("executable from the future");

  if (isatty(0))
    return assert(ttyname(0)), READS(0, "\3x") && READS(0, "") ? found("input terminal") : 0;
  if (S_ISDIR(input.st_mode))
    return FAILS(read(0, bytes, 1), EISDIR), found("input directory");
  if (S_ISFIFO(input.st_mode))
    return FAILS(lseek(0, 0, SEEK_SET), ESPIPE), found("input pipe");
  if (isatty(1))
    return found("output terminal");
  return S_ISFIFO(output.st_mode) ? found("output pipe") : 0;
}
