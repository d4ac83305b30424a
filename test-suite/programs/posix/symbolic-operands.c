// klee: --posix-runtime --no-check=argument-end
// each-klee: | --optimize | --check=leak --check=uninit --malloc-may-fail
// args: --sym-arg 2
// paths: 22
// complete: yes
// A system call forks on a symbolic operand only where its outcomes differ in kind.
#include "inputs/check.h"
#include <klee/klee.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

static volatile int caught;
static void catch(int number) { caught = number; }

// Four paths: three open descriptors, and all the others.
static void descriptor(void) {
  int number = klee_int("descriptor");
  klee_assume(number < 500);
  assert((fcntl(number, F_GETFD) == 0) == ((unsigned)number < 3));
}

// One path.
static void pipe_lengths(void) {
  int ends[2], sent = klee_range(1, 6, "sent"), asked = klee_range(1, 6, "asked");
  char bytes[6] = "";
  OK(pipe2(ends, O_NONBLOCK));
  assert(write(ends[1], "abcde", sent) == sent);
  ssize_t got = read(ends[0], bytes, asked);
  assert((got <= sent) & (got <= asked) & (bytes[got - 1] == 'a' + got - 1) & !bytes[got]);
}

// One path.
static void file_size(void) {
  int size = klee_range(0, 9000, "size");
  char last;
  put("file", "abc");
  OK(truncate("file", size + 1));
  assert(status_of("file").st_size == size + 1);
  assert(pread(open("file", O_RDONLY), &last, 1, size) == 1 && last == (size < 3) * ('a' + size));
}

// One path.
static void mapping_length(void) {
  int length = klee_range(1, 9000, "length");
  char *bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(bytes[length - 1]++ == 0);
  OK(munmap(bytes, length));
}

// Three paths, one for each signal.
static void signal_number(void) {
  int number = klee_range(SIGHUP, SIGQUIT + 1, "signal");
  signal(number, catch);
  assert(!raise(number) && caught == number);
}

// One path.
static void sleep_time(void) {
  OK(nanosleep(&(struct timespec){0, klee_range(0, 1000, "nanoseconds")}, NULL));
}

// One path.
static void mode(void) {
  int wanted = klee_range(0, 01000, "mode");
  OK(mkdir("directory", wanted));
  assert(status_of("directory").st_mode == (S_IFDIR | (wanted & 0755)));
}

// Two paths: the empty target, and all the others.
static void link_target(const char *target) {
  char bytes[3] = "";
  if (symlink(target, "link") == 0)
    assert(readlink("link", bytes, 3) > 0 && bytes[0] == target[0]);
}

// Five paths: "", ".", "..", the file, and a free name.
static void name_in_directory(const char *name) {
  char path[] = {'d', '/', name[0], name[1], 0};
  klee_assume((name[0] != '/') & (name[1] != '/'));
  OK(mkdir("d", 0777));
  put("d/f", "");
  struct stat status;
  int is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
  assert(is_file == ((name[0] == 'f') & (name[1] == 0)));
}

// Three paths: without O_CREAT, and with it by O_EXCL.
static void open_flags(void) {
  int flags = klee_int("flags") & (O_CREAT | O_EXCL | O_NONBLOCK);
  put("old", "");
  assert((open("old", flags, 0600) < 0) == ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)));
}

int main(int argc, char **argv) {
  switch (klee_range(0, 10, "choice")) {
  case 0: return descriptor(), 0;
  case 1: return pipe_lengths(), 0;
  case 2: return file_size(), 0;
  case 3: return mapping_length(), 0;
  case 4: return signal_number(), 0;
  case 5: return sleep_time(), 0;
  case 6: return mode(), 0;
  case 7: return link_target(argv[1]), 0;
  case 8: return name_in_directory(argv[1]), 0;
  default: return open_flags(), 0;
  }
}
