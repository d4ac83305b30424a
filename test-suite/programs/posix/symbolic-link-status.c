// klee: --posix-runtime
// args: --sym-files 1 8
// complete: yes
// The link that a symbolic file may be behind is a file of its own, also once it has been read.
#include <assert.h>
#include <klee/klee.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  struct stat link, target, again;
  char text[16];
  if (lstat("A", &link) != 0 || !S_ISLNK(link.st_mode) || stat("A", &target) != 0) return 0;
  if (link.st_ino == target.st_ino || readlink("A", text, sizeof text) != link.st_size) klee_abort();
  if (lstat("A", &again) != 0 || again.st_ino != link.st_ino) klee_abort();
  assert(!"a link"); //~ assert
}
