/* Start-up under --posix-runtime. */
#include "libc/start.h"
#include "posix/model.h"

int __klee_start_posix(int argc, char **argv, char **envp, main_function *main,
                       void (*construct)(void), void (*destruct)(void)) {
  __klee_posix_start(&argc, &argv, &envp);
  return __klee_start(argc, argv, envp, main, construct, destruct);
}
