/* Leads exec and dlopen to the native builds of --program and --plugin, as the engine does.
 *
 * KLEE_COMPANIONS has their rows. The build of row 2 for `native/address` is `native/address.2`. */
#define _GNU_SOURCE
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof array / sizeof *array)

enum kind { PROGRAM, PLUGIN };

static const struct {
  enum kind kind;
  const char *name;
} companions[] = {KLEE_COMPANIONS};

/* The variables that make a run a replay. A new program gets them whatever its environment. */
static const char *const prefixes[] = {"KTEST_FILE=",   "KLEE_STARTED=", "ASAN_OPTIONS=",
                                       "UBSAN_OPTIONS=", "MSAN_OPTIONS=", "TSAN_OPTIONS="};
static char *settings[COUNT(prefixes)];

static char *find_variable(char *const *environment, const char *prefix) {
  for (; environment && *environment; environment++)
    if (strncmp(*environment, prefix, strlen(prefix)) == 0) return *environment;
  return NULL;
}

__attribute__((constructor(2))) static void remember_settings(void) {
  for (size_t index = 0; index < COUNT(prefixes); index++)
    settings[index] = find_variable(environ, prefixes[index]);
}

static size_t count_words(char *const *words) {
  size_t count = 0;
  while (words && words[count]) count++;
  return count;
}

static char **add_settings(char *const *environment, char **room) {
  size_t count = count_words(environment);
  for (size_t index = 0; index < count; index++) room[index] = environment[index];
  for (size_t index = 0; index < COUNT(prefixes); index++)
    if (settings[index] && !find_variable(environment, prefixes[index]))
      room[count++] = settings[index];
  room[count] = NULL;
  return room;
}

/* Whether the last part of the path is `name`, with or without suffixes that start with a dot. */
static int is_named(const char *path, const char *name) {
  const char *last = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  size_t length = strlen(name);
  return strncmp(last, name, length) == 0 && (last[length] == '\0' || last[length] == '.');
}

/* Whether `path` names a companion. If so, `build` gets the path of its native build. */
static int find_build(enum kind kind, const char *path, char build[PATH_MAX]) {
  for (size_t index = 0; path && index < COUNT(companions); index++) {
    if (companions[index].kind != kind || !is_named(path, companions[index].name)) continue;
    ssize_t length = readlink("/proc/self/exe", build, PATH_MAX - 16);
    if (length <= 0) return 0;
    build[length] = '\0';
    snprintf(strchrnul(strrchr(build, '/'), '.'), 16, ".%zu", index);
    return 1;
  }
  return 0;
}

void *__real_dlopen(const char *path, int flags);

void *__wrap_dlopen(const char *path, int flags) {
  char build[PATH_MAX];
  return __real_dlopen(find_build(PLUGIN, path, build) ? build : path, flags);
}

/* Defines the wrapper of a function whose last parameters are the arguments and the environment. */
#define WRAP(name, parameters, ...)                                                         \
  int __real_##name parameters;                                                             \
  int __wrap_##name parameters {                                                            \
    char build[PATH_MAX], *room[count_words(envp) + COUNT(prefixes) + 1];                   \
    if (find_build(PROGRAM, path, build)) path = build, envp = add_settings(envp, room);    \
    return __real_##name(__VA_ARGS__, argv, envp);                                          \
  }

#define EXEC_PARAMETERS (const char *path, char *const *argv, char *const *envp)
#define SPAWN_PARAMETERS                                                         \
  (pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,    \
   const posix_spawnattr_t *attributes, char *const *argv, char *const *envp)

WRAP(execve, EXEC_PARAMETERS, path)
WRAP(execvpe, EXEC_PARAMETERS, path)
WRAP(posix_spawn, SPAWN_PARAMETERS, child, path, actions, attributes)
WRAP(posix_spawnp, SPAWN_PARAMETERS, child, path, actions, attributes)

int __wrap_execv(const char *path, char *const *argv) { return __wrap_execve(path, argv, environ); }

int __wrap_execvp(const char *path, char *const *argv) {
  return __wrap_execvpe(path, argv, environ);
}

/* Defines the wrapper of a function that takes the arguments one by one. */
#define WRAP_LIST(name, exec, environment)                                         \
  int __wrap_##name(const char *path, char *first, ...) {                          \
    va_list rest;                                                                  \
    size_t count = 0;                                                              \
    va_start(rest, first);                                                         \
    for (char *word = first; word; word = va_arg(rest, char *)) count++;           \
    va_end(rest);                                                                  \
    char *argv[count + 1];                                                         \
    argv[0] = first;                                                               \
    va_start(rest, first);                                                         \
    for (size_t index = 1; index <= count; index++) argv[index] = va_arg(rest, char *); \
    char *const *envp = environment;                                               \
    va_end(rest);                                                                  \
    return exec(path, argv, envp);                                                 \
  }

WRAP_LIST(execl, __wrap_execve, environ)
WRAP_LIST(execlp, __wrap_execvpe, environ)
WRAP_LIST(execle, __wrap_execve, va_arg(rest, char *const *))
