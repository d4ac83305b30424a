// complete: yes
// A program that starts itself by the path that /proc/self/exe leads to is explored again.
#include <assert.h>
#include <limits.h>
#include <unistd.h>

int main(int argc, char **argv) {
  assert(argc == 1); //~ assert
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
    execl(path, path, "again", NULL);
  return 1;
}
