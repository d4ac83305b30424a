// klee: --posix-runtime
// args: --sym-files 1 70000 --sym-stdin 70000
// paths: 5
// complete: no
// Pipes and terminals deliver more than they can hold at once, and then end.
#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_read_if_stream(int file) {
  struct stat status;
  fstat(file, &status);
  if (!isatty(file) && !S_ISFIFO(status.st_mode))
    return 0;
  char bytes[4096];
  long total = 0;
  for (long count; (count = read(file, bytes, sizeof bytes)) > 0;)
    total += count;
  assert(total == 70000);
  return 1;
}

int main(void) { return is_read_if_stream(0) || is_read_if_stream(open("A", O_RDONLY)); }
