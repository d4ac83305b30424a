// each-cflags: -O0 | -O2 | -m32
// each-klee: | --optimize
// complete: yes
// A child has its own memory, and shares pipes, file offsets and shared mappings with its parent.
#include <assert.h>
#include <klee/klee.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static int global = 1;
static jmp_buf in_child;

static void finish(pid_t child, int code) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == code);
}

int main(void) {
  unsigned char question, answer;
  klee_make_symbolic(&question, sizeof question, "question");
  int down[2], up[2], *block = calloc(1, sizeof *block);
  int *shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  FILE *log = tmpfile();
  CHECK(pipe(down) == 0 && pipe(up) == 0 && log);
  if (setjmp(in_child))
    exit(3);
  pid_t parent = getpid(), child = fork();
  if (child == 0) {
    CHECK(getppid() == parent && read(down[0], &answer, 1) == 1);
    global = *block = *shared = answer;
    munmap(shared, 4096);
    CHECK(write(fileno(log), "child", 5) == 5);
    dup2(up[1], STDOUT_FILENO);
    putchar(answer + 1);
    longjmp(in_child, 1);
  }
  close(up[1]);
  CHECK(write(down[1], &question, 1) == 1 && read(up[0], &answer, 1) == 1);
  finish(child, 3);
  CHECK(read(up[0], &answer, 1) == 0 && wait(NULL) == -1);
  CHECK(global == 1 && *block == 0 && *shared == question);
  CHECK(lseek(fileno(log), 0, SEEK_CUR) == 5);

  // What stdout has buffered for a pipe is lost in _exit.
  CHECK(pipe(up) == 0);
  if ((child = fork()) == 0) {
    dup2(up[1], STDOUT_FILENO);
    putchar('x');
    _exit(0);
  }
  close(up[1]);
  CHECK(read(up[0], &question, 1) == 0);
  finish(child, 0);
  free(block);
  assert(answer != 43); //~ assert
  return 0;
}
