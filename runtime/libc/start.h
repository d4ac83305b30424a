/* The start and end of a program. */
#ifndef KLEE_LIBC_START_H
#define KLEE_LIBC_START_H

typedef int main_function(int argc, char **argv, char **envp);

/* Runs `construct`, `main`, and then whatever exit does. */
int __klee_start(int argc, char **argv, char **envp, main_function *main, void (*construct)(void),
                 void (*destruct)(void));

/* Each hook does nothing unless the program links the file that it belongs to. */
void __klee_set_program_name(char *path);
void __klee_set_environment(char **envp);
void __klee_run_exit_handlers(int status);
void __klee_run_thread_handlers(void);
void __stdio_exit(void);

#endif
