/* The functions behind the macros of <obstack.h>. They call back into the program, which a
 * native call cannot do. */
#include "libc/engine.h"
#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CHUNK_SIZE = 4064 };

int obstack_exit_failure = EXIT_FAILURE;

static void report_exhaustion(void) {
  fputs("memory exhausted\n", stderr);
  exit(obstack_exit_failure);
}

void (*obstack_alloc_failed_handler)(void) = report_exhaustion;

static void release(struct obstack *stack, struct _obstack_chunk *chunk) {
  if (stack->use_extra_arg)
    stack->freefun(stack->extra_arg, chunk);
  else
    ((void (*)(void *))(void *)stack->freefun)(chunk);
}

static char *first_object(const struct obstack *stack, struct _obstack_chunk *chunk) {
  return chunk->contents + (-(uintptr_t)chunk->contents & stack->alignment_mask);
}

static void push_chunk(struct obstack *stack, long size) {
  struct _obstack_chunk *chunk = stack->use_extra_arg
                                     ? stack->chunkfun(stack->extra_arg, size)
                                     : ((void *(*)(long))(void *)stack->chunkfun)(size);
  if (!chunk)
    obstack_alloc_failed_handler();
  chunk->prev = stack->chunk;
  stack->chunk = chunk;
  stack->chunk_limit = chunk->limit = (char *)chunk + size;
  stack->next_free = stack->object_base = first_object(stack, chunk);
  stack->maybe_empty_object = false;
}

static int begin(struct obstack *stack, int size, int alignment, void *allocate, void *release) {
  stack->chunkfun = allocate;
  stack->freefun = release;
  stack->chunk_size = size ? size : DEFAULT_CHUNK_SIZE;
  stack->alignment_mask = (alignment ? alignment : (int)alignof(long double)) - 1;
  stack->chunk = NULL;
  push_chunk(stack, stack->chunk_size);
  return 1;
}

int _obstack_begin(struct obstack *stack, int size, int alignment, void *(*allocate)(long),
                   void (*release)(void *)) {
  *stack = (struct obstack){0};
  return begin(stack, size, alignment, allocate, release);
}

int _obstack_begin_1(struct obstack *stack, int size, int alignment,
                     void *(*allocate)(void *, long), void (*release)(void *, void *),
                     void *context) {
  *stack = (struct obstack){.use_extra_arg = true, .extra_arg = context};
  return begin(stack, size, alignment, allocate, release);
}

/* Moves the growing object to a chunk with room for `length` more bytes. */
void _obstack_newchunk(struct obstack *stack, int length) {
  struct _obstack_chunk *old = stack->chunk;
  char *object = stack->object_base;
  long size = stack->next_free - object;
  bool held_nothing_else = !stack->maybe_empty_object && object == first_object(stack, old);
  long wanted = size + length + size / 8 + stack->alignment_mask + 100;
  push_chunk(stack, wanted < stack->chunk_size ? stack->chunk_size : wanted);
  stack->next_free = mempcpy(stack->object_base, object, size);
  if (held_nothing_else) {
    stack->chunk->prev = old->prev;
    release(stack, old);
  }
}

void(obstack_free)(struct obstack *stack, void *object) {
  struct _obstack_chunk *chunk = stack->chunk;
  while (chunk && ((void *)chunk >= object || (void *)chunk->limit < object)) {
    struct _obstack_chunk *previous = chunk->prev;
    release(stack, chunk);
    chunk = previous;
    stack->maybe_empty_object = true;
  }
  if (chunk) {
    stack->object_base = stack->next_free = object;
    stack->chunk_limit = chunk->limit;
    stack->chunk = chunk;
  } else if (object) {
    abort();
  }
}

ALIAS(_obstack_free, obstack_free);

int _obstack_memory_used(struct obstack *stack) {
  int total = 0;
  for (struct _obstack_chunk *chunk = stack->chunk; chunk; chunk = chunk->prev)
    total += chunk->limit - (char *)chunk;
  return total;
}
