/* Memory mappings. Each is one heap block, freed when the last of its pages is unmapped.
 *
 * A shared mapping of a file is a copy too, brought into step with the file whenever a system call
 * touches either.  The engine enforces the protection of each page. */
#include "family.h"
#include "file.h"

#include <sys/mman.h>

#define LARGEST_MAPPING (1UL << 31)
#define ALIASES "memory that is mapped twice, as for a ring buffer"
/* Linux's usual mmap_min_addr. */
enum { ZERO_DEVICE = 0x105, LOWEST_ADDRESS = 64 << 10 };
/* Where MAP_32BIT puts mappings: within Linux's range, and above the usual addresses of devices. */
enum { LOW_PAGES = 0x61000000, LOW_PAGES_END = 0x7f000000 };

struct Mapping {
  char *start;
  size_t size;
  /* One flag for each page; NULL while all are mapped. */
  bool *is_unmapped;
  /* Set only for a shared mapping of a file. */
  struct Node *node;
  size_t offset;
  bool is_writable;
  bool is_private_anonymous, is_shared;
  /* At an address that the program chose. Its block stays, to be mapped again. */
  bool is_placed;
  /* How many processes have it, if it has a node. */
  int *holders;
  /* What it was mapped with, or last given as a whole. */
  int protection;
  /* Some of its pages may have another protection. */
  bool is_mixed;
  /* The size of the pages that its file reaches. */
  size_t backed;
  /* Shared, through a descriptor that cannot write. */
  bool stays_read_only;
  struct Mapping *next;
};

static struct Mapping *mappings;

/* Where a deleted mapping was. */
static struct Hole {
  size_t start, size;
  struct Hole *next;
} *holes;

static bool is_misaligned(size_t value) { return value % PAGE_BYTES != 0; }

/* On x86, a page that can be written can also be read. */
static enum PageAccess access_for(int protection) {
  return protection & PROT_WRITE ? PAGE_WRITABLE
         : protection & (PROT_READ | PROT_EXEC) ? PAGE_READ_ONLY
                                                : PAGE_INACCESSIBLE;
}

static struct Mapping *mapping_at(const char *address) {
  struct Mapping *mapping = mappings;
  while (mapping && (size_t)address - (size_t)mapping->start >= mapping->size)
    mapping = mapping->next;
  return mapping;
}

/* For an address outside all mappings: whether it is known to belong to no variable or block. */
static bool is_vacant(const char *address) {
  for (struct Hole **link = &holes; *link;) {
    struct Hole *hole = *link;
    if ((size_t)address - hole->start >= hole->size) {
      link = &hole->next;
    } else if (__klee_readable_bytes(address, 1)) {
      /* The heap has reused the pages. */
      *link = hole->next;
      __klee_free(hole);
    } else {
      return true;
    }
  }
  return (size_t)address < LOWEST_ADDRESS;
}

/* How many of the `size` bytes from `skipped` on come before the first page that is not mapped. */
static size_t mapped_prefix(const struct Mapping *mapping, size_t skipped, size_t size) {
  size_t inside = smaller(size, mapping->size - skipped);
  for (size_t done = 0; mapping->is_unmapped && done < inside; done += PAGE_BYTES)
    if (mapping->is_unmapped[(skipped + done) / PAGE_BYTES])
      return done;
  if (inside < size)
    __klee_unmodelled("whether the pages after the end of a mapping are mapped");
  return inside;
}

/* Bars the pages that lie wholly past the end of a file, and opens those that it has grown into. */
static void bar_past_end(struct Mapping *mapping, size_t file_size, size_t offset) {
  size_t backed = smaller(mapping->size, whole_pages(remaining(file_size, offset)));
  if (certainly(backed == mapping->backed))
    return;
  backed = each_value(backed / PAGE_BYTES) * (size_t)PAGE_BYTES;
  if (backed > mapping->backed)
    __klee_protect(mapping->start + mapping->backed, backed - mapping->backed,
                   access_for(mapping->protection));
  __klee_protect(mapping->start + backed, mapping->size - backed, PAGE_PAST_END);
  mapping->backed = backed;
}

static void synchronize(struct Node *node, bool contents_changed) {
  int in_other_processes = node->shared_mappings;
  __klee_override_protection(true);
  for (struct Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (mapping->node != node)
      continue;
    in_other_processes--;
    size_t count = smaller(mapping->size, remaining(node->status.st_size, mapping->offset));
    if (contents_changed)
      load_bytes(&node->contents, mapping->offset, mapping->start, mapping->size);
    else if (mapping->is_writable && !certainly(count == 0))
      store_bytes(&node->contents, mapping->offset, mapping->start, count);
    bar_past_end(mapping, node->status.st_size, mapping->offset);
  }
  __klee_override_protection(false);
  if (in_other_processes > 0)
    __klee_unmodelled("a file that another process has mapped as shared, other than before a fork");
}

static void attach(struct Mapping *mapping, struct Node *node) {
  mapping->node = node;
  node->shared_mappings++;
  *(mapping->holders = keep(sizeof *mapping->holders)) = 1;
}

static void write_back(struct Mapping *mapping) {
  if (mapping->node) {
    synchronize(mapping->node, false);
    synchronize(mapping->node, true);
  }
}

/* Two mappings of the same bytes are two copies, and a write to one does not reach the other. */
static void check_aliases(const struct Mapping *mapping) {
  for (struct Mapping *other = mappings; mapping->node && other; other = other->next)
    if (other != mapping && other->node == mapping->node &&
        (other->is_writable || mapping->is_writable) &&
        (other->offset < mapping->offset + mapping->size) &
            (mapping->offset < other->offset + other->size))
      __klee_unmodelled(ALIASES);
}

static long share(struct Mapping *mapping, struct File *file, long offset, int protection) {
  struct Node *node = file->node;
  /* Nothing in this process can change a file that it may not write. */
  if (!is_writable(file) && certainly(!is_permitted(node, W_OK)))
    return 0;
  struct timespec modified = node->status.st_mtim;
  /* This copies a host file into the path's own memory. */
  TRY(node->contents_on_host ? resize_regular(node, node->status.st_size) : 0);
  node->status.st_mtim = modified;
  node->synchronize = synchronize;
  attach(mapping, node);
  mapping->offset = offset;
  mapping->is_writable = protection & PROT_WRITE;
  check_aliases(mapping);
  return 0;
}

static struct Mapping *new_mapping(char *start, size_t size, int protection) {
  if (!start)
    return NULL;
  struct Mapping *mapping = __klee_calloc(1, sizeof *mapping);
  mapping->start = start;
  mapping->size = mapping->backed = size;
  mapping->protection = protection;
  mapping->next = mappings;
  return mappings = mapping;
}

/* Marks part of a mapping, and returns whether any page is still mapped. */
static bool mark_pages(struct Mapping *mapping, size_t offset, size_t size, bool is_unmapped) {
  size_t page_count = __klee_fix_value(mapping->size) / PAGE_BYTES;
  if (!mapping->is_unmapped)
    mapping->is_unmapped = __klee_calloc(page_count, sizeof(bool));
  memset(mapping->is_unmapped + offset / PAGE_BYTES, is_unmapped, size / PAGE_BYTES);
  bool is_all_gone = true;
  for (size_t page = 0; page < page_count; page++)
    is_all_gone &= mapping->is_unmapped[page];
  return !is_all_gone;
}

/* Leaves what the process has written to the file, and to the processes that share the pages. */
static void detach(struct Mapping *mapping) {
  write_back(mapping);
  if (mapping->is_shared && has_forked())
    __klee_process_share(mapping->start);
  if (mapping->node && --*mapping->holders == 0)
    mapping->node->shared_mappings--;
  mapping->node = NULL;
  mapping->is_shared = false;
}

static void delete_mapping(struct Mapping *mapping) {
  detach(mapping);
  if (mapping->is_placed) {
    mark_pages(mapping, 0, mapping->size, true);
    __klee_protect(mapping->start, mapping->size, PAGE_UNMAPPED);
    return;
  }
  struct Mapping **link = &mappings;
  while (*link != mapping)
    link = &(*link)->next;
  *link = mapping->next;
  struct Hole *hole = __klee_calloc(1, sizeof *hole);
  *hole = (struct Hole){(size_t)mapping->start, mapping->size, holes};
  holes = hole;
  __klee_free(mapping->start);
  __klee_free(mapping->is_unmapped);
  __klee_free(mapping);
}

void share_mappings(void) {
  for (struct Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (mapping->is_shared)
      __klee_process_share(mapping->start);
    if (mapping->node)
      ++*mapping->holders;
  }
}

void release_mappings(void) {
  for (struct Mapping *mapping = mappings; mapping; mapping = mapping->next)
    detach(mapping);
}

static long check_mappable(struct File *file, int protection, bool is_shared) {
  if (!file)
    return -EBADF;
  if (!is_readable(file) || (is_shared && protection & PROT_WRITE && !is_writable(file)))
    return -EACCES;
  struct stat status;
  describe_node(file->node, &status);
  return is_unexpected(!S_ISREG(status.st_mode)) && status.st_rdev != ZERO_DEVICE ? -ENODEV : 0;
}

static long fill(char *start, size_t size, struct File *file, long offset) {
  for (long done = 0, count = 1; file && count > 0 && (size_t)done < size; done += count) {
    count = file->node->operations->read(file, start + done, size - done, offset + done);
    TRY(count);
    if (file->node->operations == &regular_operations && !file->node->contents_on_host)
      break;
  }
  return 0;
}

/* Records that `size` bytes of a mapping have been given a protection. */
static void note_protection(struct Mapping *mapping, size_t size, int protection) {
  if (certainly(size == mapping->size)) {
    mapping->protection = protection;
    mapping->is_mixed = false;
  }
  mapping->is_mixed |= protection != mapping->protection;
}

/* Replaces pages of an earlier mapping. */
static long map_fixed(char *address, size_t size, int protection, int flags, struct File *file,
                      long offset) {
  struct Mapping *mapping = mapping_at(address);
  size_t skipped = mapping ? (size_t)address - (size_t)mapping->start : 0;
  if (!mapping || size > mapping->size - skipped || mapping->is_shared || flags & MAP_SHARED) {
    __klee_unmodelled(file && flags & MAP_SHARED
                          ? "a shared file over memory that is in use, or " ALIASES
                          : "mmap over memory that is in use, except within a private mapping");
    return -ENOMEM;
  }
  if (mapping->is_unmapped)
    mark_pages(mapping, skipped, size, false);
  __klee_protect(mapping->start + skipped, size, PAGE_WRITABLE);
  TRY(fill(memset(mapping->start + skipped, 0, size), size, file, offset));
  __klee_protect(mapping->start + skipped, size, access_for(protection));
  note_protection(mapping, size, protection);
  return (long)(mapping->start + skipped);
}

/* The part of a mapping that a range of addresses covers. */
struct Overlap {
  size_t skipped, size;
};

static struct Overlap overlap_of(const struct Mapping *mapping, const char *address, size_t size) {
  size_t skipped = remaining((size_t)address, (size_t)mapping->start);
  size_t end = smaller(remaining((size_t)address + size, (size_t)mapping->start), mapping->size);
  return (struct Overlap){skipped, remaining(end, skipped)};
}

static bool has_mapped_page(const char *address, size_t size) {
  for (const struct Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    struct Overlap overlap = overlap_of(mapping, address, size);
    for (size_t done = 0; done < overlap.size; done += PAGE_BYTES)
      if (!mapping->is_unmapped || !mapping->is_unmapped[(overlap.skipped + done) / PAGE_BYTES])
        return true;
  }
  return false;
}

/* Whether the range lies in pages that a private mapping has given back. */
static bool is_reusable(const char *address, size_t size) {
  const struct Mapping *mapping = mapping_at(address);
  return mapping && !mapping->is_shared && overlap_of(mapping, address, size).size == size &&
         !has_mapped_page(address, size);
}

/* Pages for MAP_32BIT, which touch no other mapping. */
static char *place_low(size_t size) {
  static size_t next = LOW_PAGES;
  char *placed = size <= LOW_PAGES_END - next ? __klee_place_pages((void *)next, size) : NULL;
  if (placed)
    next = smaller(next + __klee_fix_value(size) + PAGE_BYTES, LOW_PAGES_END);
  else
    __klee_unmodelled("MAP_32BIT when the low addresses are in use");
  return placed;
}

long __klee_sys_mmap(char *address, unsigned long size, int protection, int flags, int descriptor,
                     long offset) {
  if ((size == 0) | is_misaligned(offset) | (offset < 0) | ((flags & MAP_TYPE) == 0))
    return -EINVAL;
  struct File *file = NULL;
  if (!(flags & MAP_ANONYMOUS)) {
    file = file_of(descriptor);
    TRY(check_mappable(file, protection, flags & MAP_SHARED));
  }
  if (size > LARGEST_MAPPING) {
    __klee_unmodelled("mappings beyond 2 GiB");
    return -ENOMEM;
  }
  size = whole_pages(size);
  bool is_fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
  if (is_fixed && is_misaligned((size_t)address))
    return -EINVAL;
  if (is_fixed && (size_t)address < LOWEST_ADDRESS)
    return __klee_refuse();
  /* Linux follows a hint if the pages are free. */
  bool is_wanted =
      is_fixed || certainly(((size_t)address >= LOWEST_ADDRESS) & !is_misaligned((size_t)address));
  char *placed = is_wanted && !mapping_at(address) ? __klee_place_pages(address, size) : NULL;
  if (is_fixed && !placed) {
    if (flags & MAP_FIXED_NOREPLACE && has_mapped_page(address, size))
      return -EEXIST;
    return map_fixed(address, size, protection, flags, file, offset);
  }
  if (is_wanted && !(flags & MAP_SHARED) && !placed && is_reusable(address, size))
    return map_fixed(address, size, protection, flags, file, offset);
  if (!placed && flags & MAP_32BIT && sizeof(void *) > 4 && !(placed = place_low(size)))
    return -ENOMEM;
  if (placed && (mapping_at(placed - 1) || mapping_at(placed + size)))
    __klee_unmodelled("mappings that touch, which natively can be used as one");
  struct Mapping *mapping = new_mapping(placed ?: __klee_allocate_pages(size), size, protection);
  if (!mapping)
    return -ENOMEM;
  mapping->is_placed = placed;
  mapping->is_shared = flags & MAP_SHARED;
  mapping->is_private_anonymous = !file && !(flags & MAP_SHARED);
  mapping->stays_read_only = file && flags & MAP_SHARED && !is_writable(file);
  long result = fill(mapping->start, size, file, offset);
  if (result == 0 && file && flags & MAP_SHARED && file->node->operations == &regular_operations)
    result = share(mapping, file, offset, protection);
  if (result != 0) {
    delete_mapping(mapping);
    return result;
  }
  __klee_protect(mapping->start, size, access_for(protection));
  if (file && file->node->operations == &regular_operations)
    bar_past_end(mapping, file->node->status.st_size, offset);
  return (long)mapping->start;
}

static void unmap_pages(struct Mapping *mapping, size_t skipped, size_t size) {
  if (size == mapping->size || !mark_pages(mapping, skipped, size, true))
    delete_mapping(mapping);
  else
    __klee_protect(mapping->start + skipped, size, PAGE_UNMAPPED);
}

long __klee_sys_munmap(char *address, unsigned long size) {
  if ((size == 0) | is_misaligned((size_t)address) | (size > -(size_t)address - PAGE_BYTES))
    return -EINVAL;
  size = whole_pages(size);
  struct Mapping *first = mapping_at(address);
  if (first && !first->is_placed) {
    size_t skipped = (size_t)address - (size_t)first->start;
    if (size > first->size - skipped)
      __klee_unmodelled("munmap past the end of a mapping, which natively takes its neighbours");
    unmap_pages(first, skipped, smaller(size, first->size - skipped));
    return 0;
  }
  /* Only the mappings that the program has placed lie where they natively do. */
  for (struct Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    struct Overlap overlap = overlap_of(mapping, address, size);
    if (mapping->is_placed && overlap.size)
      unmap_pages(mapping, overlap.skipped, overlap.size);
  }
  return 0;
}

/* Adds the `size` bytes at `end` to a mapping that may not move, if they are known to be free. */
static bool grow_in_place(struct Mapping *mapping, char *end, size_t size) {
  if (mapping->is_private_anonymous && mapping_at(end) == mapping && is_reusable(end, size))
    return map_fixed(end, size, mapping->protection, MAP_PRIVATE, NULL, 0) == (long)end;
  if (!has_mapped_page(end, overlap_of(mapping, end, size).size))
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
  if (mapped_prefix(old, skipped, kept) < kept)
    return -EFAULT;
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
  struct Mapping *moved = new_mapping(__klee_allocate_pages(size), size, old->protection);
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
    attach(moved, source.node);
    moved->offset = source.offset + skipped;
    moved->is_writable = source.is_writable;
    synchronize(moved->node, true);
    check_aliases(moved);
  }
  return (long)moved->start;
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
  size_t skipped = (size_t)address - (size_t)mapping->start;
  /* Linux changes the pages before the first gap, and then fails. */
  size_t wanted = size;
  size = mapped_prefix(mapping, skipped, wanted);
  if (size == 0)
    return -ENOMEM;
  if (protection & PROT_WRITE && mapping->stays_read_only)
    return -EACCES;
  mapping->is_writable |= (protection & PROT_WRITE) != 0;
  check_aliases(mapping);
  note_protection(mapping, size, protection);
  __klee_protect(mapping->start + skipped, smaller(size, remaining(mapping->backed, skipped)),
                 access_for(protection));
  return choose(size < wanted, -ENOMEM, 0);
}

static long check_mapped(const char *address, size_t size) {
  const struct Mapping *mapping = mapping_at(address);
  if (!mapping)
    return size && is_vacant(address) ? -ENOMEM : 0;
  size = whole_pages(size);
  return mapped_prefix(mapping, (size_t)address - (size_t)mapping->start, size) < size ? -ENOMEM : 0;
}

long __klee_sys_msync(char *address, unsigned long size, int flags) {
  int manner = flags & ~MS_INVALIDATE;
  if (is_misaligned((size_t)address) | ((manner != 0) & (manner != MS_SYNC) & (manner != MS_ASYNC)))
    return -EINVAL;
  struct Mapping *mapping = mapping_at(address);
  if (!mapping)
    return size ? -ENOMEM : 0;
  write_back(mapping);
  return check_mapped(address, size);
}

/* Whether the advice is known to leave what the program sees as it is. */
static bool is_hint(int advice) {
  return ((advice >= MADV_NORMAL) & (advice <= MADV_WILLNEED)) | (advice == MADV_FREE) |
         ((advice >= MADV_DOFORK) & (advice <= MADV_DODUMP)) |
         ((advice >= MADV_KEEPONFORK) & (advice <= MADV_PAGEOUT));
}

long __klee_sys_madvise(char *address, unsigned long size, int advice) {
  if (is_misaligned((size_t)address))
    return -EINVAL;
  struct Mapping *mapping = mapping_at(address);
  if (advice != MADV_DONTNEED && !is_hint(advice))
    __klee_unmodelled("advice to madvise that is more than a hint, such as MADV_WIPEONFORK");
  if (advice == MADV_DONTNEED && size &&
      (mapping ? !mapping->is_private_anonymous && !mapping->is_shared : !is_vacant(address)))
    __klee_unmodelled("MADV_DONTNEED on a private copy of a file, a variable or a heap block");
  if (mapping && mapping->is_private_anonymous && advice == MADV_DONTNEED) {
    size_t skipped = (size_t)address - (size_t)mapping->start;
    __klee_override_protection(true);
    memset(mapping->start + skipped, 0, smaller(whole_pages(size), mapping->size - skipped));
    __klee_override_protection(false);
  }
  return check_mapped(address, size);
}
