/* execve. The program itself and those of --program have bitcode, and are explored. */
#include "execute.h"

#include "libc/companions.h"
#include "libc/start.h"
#include "threads/scheduler.h"
#include "tree.h"

static const struct klee_companion *launched LASTING(launched);

int count_words(char *const *words) {
  int count = 0;
  while (words && words[count])
    count++;
  return count;
}

/* The new program's own copy, in which each string ends its object. */
static char **copy_words(char *const *words) {
  int count = count_words(words);
  char **copy = __klee_calloc(count + 1, sizeof *copy);
  klee_mark_global(copy);
  for (int index = 0; index < count; index++) {
    struct Name word = name_of(words[index]);
    copy[index] = memcpy(__klee_calloc(word.extent + 1, 1), word.text, word.extent);
    klee_mark_global(copy[index]);
    if (word.is_symbolic)
      __klee_end_at_terminator(copy[index]);
  }
  return copy;
}

void leave_program(void) {
  if (return_memory)
    return_memory();
  if (release_mappings)
    release_mappings();
  close_on_exec();
  forget_handlers();
  own_process->leader = __klee_thread_self();
  own_process->has_executed = true;
  is_first_program = false;
  notify_threads();
}

/* Null unless some program can open plug-ins. The first program has it among its destructors. */
__attribute__((weak)) void __klee_destruct_plugins(void);

static void destruct(void) {
  launched->destruct();
  if (__klee_destruct_plugins)
    __klee_destruct_plugins();
}

static int launch(int argc, char **argv, char **envp) {
  return __klee_start(argc, argv, envp, launched->main, launched->construct, destruct);
}

/* A null program is the one that the run started with. */
static _Noreturn void explore(const struct klee_companion *program, char *const *argv,
                              char *const *envp) {
  /* Linux gives a program without arguments an empty name. */
  char **arguments = copy_words(count_words(argv) ? argv : (char *[]){"", NULL});
  char **environment = copy_words(envp);
  leave_program();
  launched = program;
  __klee_process_replace(program ? launch : NULL, count_words(arguments), arguments, environment);
}

/* The link leads to the engine's file, which stands for the running program. */
static bool is_own_executable(const struct Node *node) {
  struct Node *own;
  return find_node(AT_FDCWD, "/proc/self/exe", 0, &own) == 0 && own == node;
}

long __klee_sys_execve(const char *path, char *const *argv, char *const *envp) {
  if (!path)
    return -EFAULT;
  struct Name name = name_of(path);
  if (name.is_symbolic) {
    if (__klee_programs)
      __klee_leave_out("a symbolic path that names a --program");
  } else if (same_name(name, LITERAL_NAME("/proc/self/exe"))) {
    explore(launched, argv, envp);
  } else if (__klee_process_is_own_program(path)) {
    explore(NULL, argv, envp);
  } else if (find_companion(__klee_programs, path)) {
    explore(find_companion(__klee_programs, path), argv, envp);
  }
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, 0, &node));
  if (!(S_ISREG(node->status.st_mode) & is_permitted(node, X_OK)))
    return -EACCES;
  if (is_own_executable(node))
    explore(launched, argv, envp);
  if (!node->contents_on_host) {
    __klee_unmodelled("running a file that is symbolic or that the program has written");
    return -ENOEXEC;
  }
  return run_natively(name, argv, envp);
}
