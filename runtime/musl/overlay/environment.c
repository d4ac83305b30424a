/* The environment, under all of its names. */
#include "libc/engine.h"
#include "libc/start.h"

char **__environ;
ALIAS(environ, __environ);
ALIAS(_environ, __environ);

void __klee_set_environment(char **envp) { __environ = envp; }
