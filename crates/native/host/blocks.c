/* Stands in for malloc and mmap to know the exact bounds of what libraries allocate.
 *
 * A block that has been lent to the engine is never really freed: other paths may still use it,
 * and no path may see its address again. A library may also free or reallocate one of the
 * program's blocks; the engine is told of both. */
#include "host.h"
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

struct block {
  struct extent extent;
  bool is_lent;
};

static void *blocks;
static struct buffer released;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The tree's own nodes come from malloc too. */
static _Thread_local volatile bool is_inside;

static void enter(void) {
  pthread_mutex_lock(&lock);
  is_inside = true;
}

static void leave(void) {
  is_inside = false;
  pthread_mutex_unlock(&lock);
}

/* Blocks that overlap are equal, so an address finds the block that holds it. */
static int compare(const void *first, const void *second) {
  const struct extent *left = first, *right = second;
  if (left->start + MAX(left->size, 1) <= right->start)
    return -1;
  return right->start + MAX(right->size, 1) <= left->start;
}

static struct block *block_at(uintptr_t address) {
  struct block **found = tfind(&(struct extent){.start = address}, &blocks, compare);
  return found ? *found : NULL;
}

static void *record(void *start, size_t size, enum extent_kind kind) {
  if (!start || is_inside)
    return start;
  enter();
  struct block *block = malloc(sizeof *block), **entry = NULL;
  if (block) {
    *block = (struct block){{(uintptr_t)start, size, kind}, false};
    entry = tsearch(block, &blocks, compare);
  }
  if (!entry || *entry != block)
    free(block);
  leave();
  return start;
}

/* Whether the memory can really be given back. */
static bool release(void *start) {
  enter();
  struct block *block = block_at((uintptr_t)start);
  bool is_private = block && !block->is_lent;
  if (is_private) {
    tdelete(block, &blocks, compare);
    free(block);
  } else {
    memcpy(extend(&released, sizeof start), &start, sizeof start);
  }
  leave();
  return is_private;
}

struct extent lend_block(uintptr_t address) {
  enter();
  struct block *block = block_at(address);
  /* A pointer may be just past its block. */
  if (!block && (block = block_at(address - 1)) && block->extent.kind != HEAP_BLOCK)
    block = NULL;
  if (block)
    block->is_lent = true;
  leave();
  return block ? block->extent : (struct extent){.kind = NOWHERE};
}

void put_released_blocks(void) {
  enter();
  put_bytes(released.length ? released.start : "", released.length);
  released.length = 0;
  leave();
}

void *malloc(size_t size) { return record(__libc_malloc(size), size, HEAP_BLOCK); }

void *calloc(size_t count, size_t size) {
  return record(__libc_calloc(count, size), count * size, HEAP_BLOCK);
}

void *memalign(size_t alignment, size_t size) {
  return record(__libc_memalign(alignment, size), size, HEAP_BLOCK);
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

void *valloc(size_t size) { return memalign(PAGE, size); }

int posix_memalign(void **result, size_t alignment, size_t size) {
  if (alignment < sizeof(void *) || !powerof2(alignment))
    return EINVAL;
  void *start = memalign(alignment, size);
  if (!start)
    return ENOMEM;
  *result = start;
  return 0;
}

void free(void *start) {
  if (start && (is_inside || release(start)))
    __libc_free(start);
}

void *realloc(void *old, size_t size) {
  if (!old)
    return malloc(size);
  enter();
  struct block *block = block_at((uintptr_t)old);
  size_t old_size = block ? block->extent.size : watched_size((uintptr_t)old);
  leave();
  void *start = size ? malloc(size) : NULL;
  if (start)
    memcpy(start, old, MIN(old_size, size));
  if (start || !size)
    free(old);
  return start;
}

void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset) {
  void *start = (void *)syscall(SYS_mmap, hint, size, protection, flags, file, offset);
  if (start == MAP_FAILED || !(protection & (PROT_READ | PROT_WRITE)))
    return start;
  return record(start, roundup(size, PAGE), protection & PROT_WRITE ? WRITABLE : READ_ONLY);
}

void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap"), nothrow, leaf));

int munmap(void *start, size_t size) {
  enter();
  bool is_recorded = block_at((uintptr_t)start);
  leave();
  return is_recorded && !release(start) ? 0 : syscall(SYS_munmap, start, size);
}
