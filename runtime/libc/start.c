/* Start-up and exit. Every program links this file, so it names nothing that pulls in another. */
#include "start.h"
#include "engine.h"
#include <stdlib.h>

#define HOOK __attribute__((__weak__))
HOOK void __klee_set_program_name(char *path) { (void)path; }
HOOK void __klee_set_environment(char **envp) { (void)envp; }
HOOK void __klee_run_exit_handlers(int status) { (void)status; }
HOOK void __stdio_exit(void) {}

static void (*pending_destructors)(void);

/* Returning from main comes here even in a program that has an exit of its own. */
static _Noreturn void finish(int status) {
  __klee_run_exit_handlers(status);
  void (*destruct)(void) = pending_destructors;
  if (destruct) {
    pending_destructors = NULL;
    destruct();
    __klee_run_exit_handlers(status);
  }
  __stdio_exit();
  __klee_check_exit();
  _Exit(status);
}

void exit(int status) { finish(status); }

int __klee_start(int argc, char **argv, char **envp, main_function *main, void (*construct)(void),
                 void (*destruct)(void)) {
  __klee_set_program_name(argv[0]);
  __klee_set_environment(envp);
  pending_destructors = destruct;
  if (construct)
    construct();
  finish(main(argc, argv, envp));
}
