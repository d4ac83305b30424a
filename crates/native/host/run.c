/* Runs a program to its end, under the server's confinement, with files in memory as its standard
 * streams. */
#include "host.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A program that writes more gets SIGXFSZ. */
enum { LONGEST_OUTPUT = 4 << 20 };

/* As `struct Inherited` of runtime/posix/engine.h. */
struct inherited {
  uint64_t joins_outputs, closed_streams, creation_mask;
  uint64_t ignored_signals, blocked_signals, descriptor_limit, stack_limit;
};

static void set_soft_limit(int resource, rlim_t value) {
  struct rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
  setrlimit(resource, &limit);
}

static void inherit(const struct inherited *inherited, const int files[3]) {
  for (int stream = 0; stream < 3; stream++)
    if (inherited->closed_streams >> stream & 1)
      close(stream);
    else
      dup2(files[stream == 2 && inherited->joins_outputs ? 1 : stream], stream);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (int number = 1; number < NSIG; number++) {
    /* SIGXFSZ is how too much output is noticed. */
    bool is_kept = number != SIGXFSZ;
    signal(number, is_kept && inherited->ignored_signals >> (number - 1) & 1 ? SIG_IGN : SIG_DFL);
    if (is_kept && inherited->blocked_signals >> (number - 1) & 1)
      sigaddset(&blocked, number);
  }
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  umask(inherited->creation_mask);
  set_soft_limit(RLIMIT_NOFILE, inherited->descriptor_limit);
  set_soft_limit(RLIMIT_STACK, inherited->stack_limit);
}

static _Noreturn void become_program(struct bytes texts, size_t argument_count, int report) {
  /* The path, the directory, the arguments and the environment, the last two with their nulls. */
  char **words = __libc_calloc(texts.length + 4, sizeof *words), **next = words;
  for (char *text = texts.start; text < texts.start + texts.length; text += strlen(text) + 1) {
    next += next == words + 2 + argument_count;
    *next++ = text;
  }
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){LONGEST_OUTPUT, LONGEST_OUTPUT});
  if (chdir(words[1]) == 0)
    execve(words[0], words + 2, words + 3 + argument_count);
  int error = errno;
  _exit(write(report, &error, sizeof error) < 0);
}

static void put_file(int file) {
  struct buffer text = {0};
  ssize_t size = lseek(file, 0, SEEK_END);
  if (size > 0)
    size = pread(file, extend(&text, size), size, 0);
  put_bytes(size > 0 ? text.start : "", size > 0 ? size : 0);
  __libc_free(text.start);
}

void answer_run(void) {
  size_t argument_count = take_word();
  struct inherited inherited;
  memcpy(&inherited, take_bytes().start, sizeof inherited);
  struct bytes texts = take_bytes(), input = take_bytes();
  int files[3], report[2], error = 0, status = 0;
  for (int stream = 0; stream < 3; stream++)
    if ((files[stream] = memfd_create("stream", MFD_CLOEXEC)) < 0)
      _exit(1);
  if (pwrite(files[0], input.start, input.length, 0) != (ssize_t)input.length ||
      pipe2(report, O_CLOEXEC) != 0)
    _exit(1);
  /* The processes of a pipeline write at the same time. */
  fcntl(files[1], F_SETFL, O_APPEND);
  fcntl(files[2], F_SETFL, O_APPEND);
  /* The jobs that the program leaves behind become children of this process. */
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  pid_t child = fork();
  if (child == 0) {
    inherit(&inherited, files);
    become_program(texts, argument_count, report[1]);
  }
  close(report[1]);
  if (child < 0 || read(report[0], &error, sizeof error) < 0 || waitpid(child, &status, 0) < 0)
    _exit(1);
  clock_gettime(CLOCK_MONOTONIC, &end);
  put_word(error);
  put_word(status);
  put_word(end.tv_sec - start.tv_sec - (end.tv_nsec < start.tv_nsec));
  while ((child = waitpid(-1, NULL, WNOHANG)) > 0)
    ;
  put_word(child == 0);
  put_word(lseek(files[0], 0, SEEK_CUR));
  put_file(files[1]);
  put_file(files[2]);
  close(report[0]);
  for (int stream = 0; stream < 3; stream++)
    close(files[stream]);
}
