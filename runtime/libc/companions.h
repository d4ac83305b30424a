/* The programs of --program and the libraries of --plugin, in tables that the loader writes
 * (crates/module/src/link/companions.rs). Each table ends at a null name, and is itself null if
 * the run needs none. */
#ifndef KLEE_LIBC_COMPANIONS_H
#define KLEE_LIBC_COMPANIONS_H

#include "start.h"

struct klee_symbol {
  const char *name;
  void *address;
};

struct klee_variable {
  void *address;
  __SIZE_TYPE__ size;
  int is_constant;
};

/* What dlclose takes away of a plug-in (crates/module/src/link/unloading.rs). Its address is the
 * plug-in's __dso_handle. */
struct klee_image {
  const struct klee_variable *variables;
  enum klee_thread_locals { NO_THREAD_LOCALS, PLAIN_THREAD_LOCALS, THREAD_DESTRUCTORS } thread_locals;
  int is_unmapped;
};

struct klee_companion {
  const char *name;
  main_function *main;
  void (*construct)(void), (*destruct)(void);
  const struct klee_symbol *symbols;
  struct klee_image *image;
};

__attribute__((weak)) extern const struct klee_companion __klee_programs[], __klee_plugins[];
/* What the program and the C library define, of the names that the program has as strings. */
__attribute__((weak)) extern const struct klee_symbol __klee_own_symbols[],
    __klee_library_symbols[];

/* Whether the last part of the path is `name`, with or without suffixes that start with a dot. */
static inline int is_named(const char *path, const char *name) {
  for (const char *letter = path; *letter; letter++)
    if (*letter == '/')
      path = letter + 1;
  while (*name && *name == *path)
    name++, path++;
  return !*name && (!*path || *path == '.');
}

static inline const struct klee_companion *find_companion(const struct klee_companion *table,
                                                          const char *path) {
  for (; table && table->name; table++)
    if (is_named(path, table->name))
      return table;
  return 0;
}

#endif
