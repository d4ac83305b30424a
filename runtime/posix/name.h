/* Strings whose bytes, and therefore lengths, may be symbolic. */
#ifndef KLEE_POSIX_NAME_H
#define KLEE_POSIX_NAME_H

#include "support.h"

struct Name {
  const char *text;
  /* Always concrete. A symbolic name can end earlier, at a NUL. */
  size_t extent;
  bool is_symbolic;
};

#define LITERAL_NAME(literal) ((struct Name){literal, sizeof(literal) - 1, false})

/* The whole of a NUL-terminated string. */
struct Name name_of(const char *text) SHARED(name_of);
/* A NUL-terminated copy that lasts as long as the path. */
struct Name keep_name(struct Name name) SHARED(keep_name);
/* These do not fork: their results may be symbolic. */
size_t name_length(struct Name name) SHARED(name_length);
bool same_name(struct Name left, struct Name right) SHARED(same_name);
bool has_slash(struct Name name) SHARED(has_slash);
enum { LONGEST_PATH = 4096 };

/* Linux counts the NUL too. */
static inline bool is_too_long(struct Name path) {
  return path.extent >= LONGEST_PATH && name_length(path) >= LONGEST_PATH;
}

/* Fixes the name to one example, counting the loss. */
struct Name fix_name(struct Name name) SHARED(fix_name);
/* `left`, the separator and `right`, kept. `left` must be concrete. */
struct Name join_names(struct Name left, char separator, struct Name right) SHARED(join_names);

#endif
