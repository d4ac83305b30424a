/* Runs a program to its end, under the server's confinement, with files in memory as its standard
 * streams. */
#include "host.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A program that writes more gets SIGXFSZ. */
enum { LONGEST_OUTPUT = 4 << 20 };

static _Noreturn void become_program(struct bytes texts, size_t argument_count,
                                     const int streams[3], int report) {
  /* The path, the directory, the arguments and the environment, the last two with their nulls. */
  char **words = __libc_calloc(texts.length + 4, sizeof *words), **next = words;
  for (char *text = texts.start; text < texts.start + texts.length; text += strlen(text) + 1) {
    next += next == words + 2 + argument_count;
    *next++ = text;
  }
  for (int stream = 0; stream < 3; stream++)
    dup2(streams[stream], stream);
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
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
  bool joins_outputs = take_word();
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
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  pid_t child = fork();
  if (child == 0)
    become_program(texts, argument_count, (int[]){files[0], files[1], files[2 - joins_outputs]},
                   report[1]);
  close(report[1]);
  if (child < 0 || read(report[0], &error, sizeof error) < 0 || waitpid(child, &status, 0) < 0)
    _exit(1);
  clock_gettime(CLOCK_MONOTONIC, &end);
  put_word(error);
  put_word(status);
  put_word(end.tv_sec - start.tv_sec - (end.tv_nsec < start.tv_nsec));
  put_word(lseek(files[0], 0, SEEK_CUR));
  put_file(files[1]);
  put_file(files[2]);
  close(report[0]);
  for (int stream = 0; stream < 3; stream++)
    close(files[stream]);
}
