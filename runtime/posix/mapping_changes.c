/* The system calls on pages that are already mapped. */
#include "mapping.h"

static struct Mapping *mapping_after(const struct Mapping *mapping) {
  struct Block *block = block_at(mapping->start);
  size_t end = (size_t)mapping->start + mapping->size;
  if (block->is_placed || end < (size_t)block->start + block->size)
    return mapping_at((char *)end);
  __klee_unmodelled("whether the pages after the end of a mapping are mapped");
  return NULL;
}

typedef long Change(struct Mapping *mapping, size_t skipped, size_t size, int argument);

/* Changes each mapping of a range that starts in `mapping`. Like Linux, fails at the first gap. */
static long change_range(struct Mapping *mapping, const char *address, size_t size, Change *change,
                         int argument) {
  size_t skipped = (size_t)address - (size_t)mapping->start;
  for (size = whole_pages(size); mapping; mapping = mapping_after(mapping), skipped = 0) {
    size_t rest = mapping->size - skipped;
    TRY(change(mapping, skipped, smaller(size, rest), argument));
    if (size <= rest)
      return 0;
    size -= rest;
  }
  return -ENOMEM;
}

/* Adds the `size` bytes at `end` to a mapping that may not move, if they are known to be free. */
static bool grow_in_place(struct Mapping *mapping, char *end, size_t size) {
  struct Block *block = block_at(mapping->start);
  size_t inside = smaller(size, (size_t)block->start + block->size - (size_t)end);
  if (inside && has_mapped_page(end, inside))
    return false;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (mapping->is_private_anonymous && inside == size)
    return __klee_sys_mmap(end, size, mapping->protection, flags, -1, 0) == (long)end;
  __klee_unmodelled("whether a mapping can grow without moving");
  return false;
}

static void copy_pages(char *target, const char *source, size_t size) {
  __klee_override_protection(true);
  memcpy(target, source, size);
  __klee_override_protection(false);
}

static long move_to(char *target, size_t size, struct Mapping *old, char *address,
                    size_t old_size) {
  if (is_misaligned((size_t)target) |
      (((size_t)target < (size_t)address + old_size) & ((size_t)address < (size_t)target + size)))
    return -EINVAL;
  if (!old->is_private_anonymous) {
    __klee_unmodelled("mremap of a file or of shared pages to a fixed address");
    return -EINVAL;
  }
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  long moved = __klee_sys_mmap(target, size, old->protection, flags, -1, 0);
  if (moved != (long)target)
    return moved;
  copy_pages((char *)moved, address, smaller(old_size, size));
  __klee_sys_munmap(address, old_size);
  return moved;
}

long __klee_sys_mremap(char *address, unsigned long old_size, unsigned long size, int flags,
                       char *target) {
  if ((size == 0) | is_misaligned((size_t)address))
    return -EINVAL;
  struct Mapping *old = mapping_at(address);
  if (!old)
    return -EFAULT;
  /* With no old size, the call maps the same pages again. */
  if (old_size == 0) {
    if (old->is_shared)
      __klee_unmodelled(ALIASES);
    return old->is_shared ? -ENOMEM : -EINVAL;
  }
  old_size = whole_pages(old_size);
  size = whole_pages(size);
  if (flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED)) {
    __klee_unmodelled("MREMAP_DONTUNMAP");
    return -EINVAL;
  }
  if (flags == MREMAP_FIXED)
    return -EINVAL;
  size_t skipped = (size_t)address - (size_t)old->start, kept = smaller(old_size, size);
  if (kept > old->size - skipped) {
    if (mapping_after(old))
      __klee_unmodelled("mremap of several mappings at once");
    return -EFAULT;
  }
  if (size <= old_size && !(flags & MREMAP_FIXED)) {
    TRY(size == old_size ? 0 : __klee_sys_munmap(address + size, old_size - size));
    return (long)address;
  }
  if (old->is_mixed)
    __klee_unmodelled("mremap within a mapping whose pages differ in their protection");
  if (size > LARGEST_MAPPING) {
    __klee_unmodelled("mappings beyond 2 GiB");
    return -ENOMEM;
  }
  if (flags & MREMAP_FIXED)
    return move_to(target, size, old, address, old_size);
  if (!flags)
    return grow_in_place(old, address + old_size, size - old_size) ? (long)address : -ENOMEM;
  write_back(old);
  if (old->is_shared && has_forked())
    __klee_unmodelled("moving a mapping that processes share");
  struct Mapping *moved = new_mapping(allocate_block(size), size, old->protection);
  if (!moved)
    return -ENOMEM;
  struct Mapping source = *old;
  moved->is_private_anonymous = source.is_private_anonymous;
  moved->is_shared = source.is_shared;
  moved->stays_read_only = source.stays_read_only;
  copy_pages(moved->start, old->start + skipped, old_size);
  __klee_protect(moved->start, size, access_for(moved->protection));
  __klee_sys_munmap(address, old_size);
  if (source.node) {
    attach_mapping(moved, source.node);
    moved->offset = source.offset + skipped;
    moved->is_writable = source.is_writable;
    moved->node->synchronize(moved->node, true);
    check_aliases(moved);
  }
  return (long)moved->start;
}

static long protect(struct Mapping *mapping, size_t skipped, size_t size, int protection) {
  if (protection & PROT_WRITE && mapping->stays_read_only)
    return -EACCES;
  mapping->is_writable |= (protection & PROT_WRITE) != 0;
  check_aliases(mapping);
  if (certainly(size == mapping->size)) {
    mapping->protection = protection;
    mapping->is_mixed = false;
  }
  mapping->is_mixed |= protection != mapping->protection;
  __klee_protect(mapping->start + skipped, smaller(size, remaining(mapping->backed, skipped)),
                 access_for(protection));
  return 0;
}

long __klee_sys_mprotect(char *address, unsigned long size, int protection) {
  if (is_misaligned((size_t)address))
    return -EINVAL;
  if (!size)
    return 0;
  size = whole_pages(size);
  struct Mapping *mapping = mapping_at(address);
  if (!mapping) {
    if (is_vacant(address))
      return -ENOMEM;
    /* The pages of a variable or a heap block. */
    __klee_protect(address, __klee_fix_value(size), access_for(protection));
    return 0;
  }
  return change_range(mapping, address, size, protect, protection);
}

static long flush(struct Mapping *mapping, size_t, size_t, int) {
  write_back(mapping);
  return 0;
}

long __klee_sys_msync(char *address, unsigned long size, int flags) {
  int manner = flags & ~MS_INVALIDATE;
  if (is_misaligned((size_t)address) | ((manner != 0) & (manner != MS_SYNC) & (manner != MS_ASYNC)))
    return -EINVAL;
  struct Mapping *mapping = mapping_at(address);
  if (!mapping)
    return size ? -ENOMEM : 0;
  return change_range(mapping, address, size, flush, 0);
}

/* Whether the advice is known to leave what the program sees as it is. */
static bool is_hint(int advice) {
  return ((advice >= MADV_NORMAL) & (advice <= MADV_WILLNEED)) | (advice == MADV_FREE) |
         ((advice >= MADV_DOFORK) & (advice <= MADV_DODUMP)) |
         ((advice >= MADV_KEEPONFORK) & (advice <= MADV_PAGEOUT));
}

#define DISCARDING "MADV_DONTNEED on a private copy of a file, a variable or a heap block"

static long advise(struct Mapping *mapping, size_t skipped, size_t size, int advice) {
  if (advice != MADV_DONTNEED || mapping->is_shared)
    return 0;
  if (!mapping->is_private_anonymous) {
    __klee_unmodelled(DISCARDING);
    return 0;
  }
  __klee_override_protection(true);
  memset(mapping->start + skipped, 0, size);
  __klee_override_protection(false);
  return 0;
}

long __klee_sys_madvise(char *address, unsigned long size, int advice) {
  if (is_misaligned((size_t)address))
    return -EINVAL;
  struct Mapping *mapping = mapping_at(address);
  if (advice != MADV_DONTNEED && !is_hint(advice))
    __klee_unmodelled("advice to madvise that is more than a hint, such as MADV_WIPEONFORK");
  if (size == 0)
    return 0;
  long result = mapping ? change_range(mapping, address, size, advise, advice)
                        : is_vacant(address) ? -ENOMEM : 0;
  if (advice != MADV_DONTNEED)
    return result;
  if (!mapping && result == 0)
    __klee_unmodelled(DISCARDING);
  /* Linux goes on after a gap. */
  if (result != 0 && has_mapped_page(address, size))
    __klee_unmodelled("MADV_DONTNEED on a range with a gap");
  return result;
}
