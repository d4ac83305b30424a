/* Runs a harness on the files that are its arguments, for their coverage, and prints how many crashed
 * or hung. Those count for nothing: all the others are run again without them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_PER_INPUT = 5 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static void run(const char *path) {
  static uint8_t input[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file) abort();
  size_t size = fread(input, 1, sizeof input, file);
  fclose(file);
  alarm(SECONDS_PER_INPUT);
  LLVMFuzzerTestOneInput(input, size);
}

int main(int argc, char **argv) {
  int *running = mmap(NULL, sizeof *running, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int crashes = 0; crashes < argc; crashes++) {
    int status;
    if (fork() == 0) {
      if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
      for (*running = 1; *running < argc; ++*running)
        if (argv[*running]) run(argv[*running]);
      exit(0);
    }
    if (wait(&status) > 0 && status == 0) {
      dprintf(STDOUT_FILENO, "%d\n", crashes);
      _exit(0);
    }
    argv[*running] = NULL;
  }
  _exit(1);
}
