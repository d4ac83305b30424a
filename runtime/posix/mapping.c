/* Makes and removes memory mappings.
 *
 * A shared mapping of a file is a copy too, brought into step with the file whenever a system call
 * touches either.  The engine enforces the protection of each page. */
#include "mapping.h"

enum { ZERO_DEVICE = 0x105 };
/* Where MAP_32BIT puts mappings: within Linux's range, and above the usual addresses of devices. */
enum { LOW_PAGES = 0x61000000, LOW_PAGES_END = 0x7f000000 };

static struct Mapping *mappings;

struct Mapping *mapping_at(const char *address) {
  struct Mapping *mapping = mappings;
  while (mapping && (size_t)address - (size_t)mapping->start >= mapping->size)
    mapping = mapping->next;
  return mapping;
}

static bool overlaps(const struct Mapping *mapping, const char *address, size_t size) {
  return ((size_t)address - (size_t)mapping->start < mapping->size) |
         ((size_t)mapping->start - (size_t)address < size);
}

bool has_mapped_page(const char *address, size_t size) {
  const struct Mapping *mapping = mappings;
  while (mapping && !overlaps(mapping, address, size))
    mapping = mapping->next;
  return mapping;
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

void attach_mapping(struct Mapping *mapping, struct Node *node) {
  mapping->node = node;
  node->shared_mappings++;
  *(mapping->holders = keep(sizeof *mapping->holders)) = 1;
}

void write_back(struct Mapping *mapping) {
  if (mapping->node) {
    synchronize(mapping->node, false);
    synchronize(mapping->node, true);
  }
}

/* Two mappings of the same bytes are two copies, and a write to one does not reach the other. */
void check_aliases(const struct Mapping *mapping) {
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
  attach_mapping(mapping, node);
  mapping->offset = offset;
  mapping->is_writable = protection & PROT_WRITE;
  check_aliases(mapping);
  return 0;
}

struct Mapping *new_mapping(char *start, size_t size, int protection) {
  if (!start)
    return NULL;
  struct Mapping *mapping = __klee_calloc(1, sizeof *mapping);
  mapping->start = start;
  mapping->size = mapping->backed = size;
  mapping->protection = protection;
  mapping->next = mappings;
  return mappings = mapping;
}

/* Leaves what the process has written to the file, and to the processes that share the pages. */
static void detach(struct Mapping *mapping) {
  write_back(mapping);
  if (mapping->is_shared && has_forked())
    __klee_process_share(block_at(mapping->start)->start);
  if (mapping->node && --*mapping->holders == 0)
    mapping->node->shared_mappings--;
  mapping->node = NULL;
  mapping->is_shared = false;
}

static void forget(struct Mapping *mapping) {
  struct Mapping **link = &mappings;
  while (*link != mapping)
    link = &(*link)->next;
  *link = mapping->next;
  __klee_free(mapping);
}

/* Ends a mapping after `size` bytes, and gives a new one that has the rest. */
static struct Mapping *split(struct Mapping *mapping, size_t size) {
  size = each_value(size / PAGE_BYTES) * (size_t)PAGE_BYTES;
  struct Mapping *rest = __klee_calloc(1, sizeof *rest);
  *rest = *mapping;
  rest->start += size;
  rest->offset += size;
  rest->size -= size;
  rest->backed = remaining(mapping->backed, size);
  if (rest->node)
    attach_mapping(rest, rest->node);
  mapping->size = size;
  mapping->backed -= rest->backed;
  return mapping->next = rest;
}

static void unmap_range(const char *address, size_t size) {
  for (struct Mapping *mapping = mappings, *next; mapping; mapping = next) {
    next = mapping->next;
    if (!overlaps(mapping, address, size))
      continue;
    if ((size_t)mapping->start < (size_t)address)
      mapping = split(mapping, (size_t)address - (size_t)mapping->start);
    size_t covered = (size_t)address + size - (size_t)mapping->start;
    if (covered < mapping->size)
      split(mapping, covered);
    detach(mapping);
    __klee_protect(mapping->start, mapping->size, PAGE_UNMAPPED);
    forget(mapping);
  }
}

void share_mappings(void) {
  for (struct Mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (mapping->is_shared) {
      struct Block *block = block_at(mapping->start);
      block->is_shared = true;
      __klee_process_share(block->start);
    }
    if (mapping->node)
      ++*mapping->holders;
  }
  for (struct Mapping *mapping = mappings; mapping; mapping = mapping->next)
    if (!mapping->is_shared && block_at(mapping->start)->is_shared)
      __klee_unmodelled("a private mapping beside one that processes share");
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

/* Replaces whatever is mapped in the range by zeros. Gives NULL unless blocks can hold it all. */
static char *claim(char *address, size_t size, bool wants_room) {
  size_t start = __klee_fix_value((size_t)address), end = start + size;
  for (size_t next = start; next < end;) {
    if (!block_at((char *)next) && !place_block((char *)next, end - next, wants_room))
      return NULL;
    struct Block *block = block_at((char *)next);
    next = (size_t)block->start + block->size;
  }
  unmap_range((char *)start, size);
  __klee_protect((char *)start, size, PAGE_WRITABLE);
  for (size_t next = start; next < end;) {
    struct Block *block = block_at((char *)next);
    size_t skipped = next - (size_t)block->start;
    size_t count = smaller(end - next, block->size - skipped);
    if (block->is_shared)
      __klee_unmodelled("mmap over pages that processes have shared");
    block->is_retired = false;
    memset(block->start + skipped, 0, count);
    next += count;
  }
  struct Block *first = block_at((char *)start);
  if (first != block_at((char *)end - 1) ||
      (mapping_at((char *)start - 1) && block_at((char *)start - 1) != first) ||
      (mapping_at((char *)end) && block_at((char *)end) != first))
    __klee_unmodelled("mappings that touch, which natively can be used as one");
  /* A bare address, unlike a pointer into one block, reaches them all. */
  return first == block_at((char *)end - 1) ? first->start + (start - (size_t)first->start)
                                            : (char *)start;
}

/* Linux follows a hint if the pages are free. */
static bool is_good_hint(const char *address, size_t size) {
  if (!certainly(((size_t)address >= LOWEST_ADDRESS) & !is_misaligned((size_t)address) &
                 (size < -(size_t)address)))
    return false;
  struct Block *block = block_at(address);
  return !has_mapped_page(address, size) && !(block && block->is_shared) &&
         block == block_at(address + size - 1);
}

/* Pages for MAP_32BIT, which touch no other mapping. */
static char *place_low(size_t size) {
  static size_t next = LOW_PAGES;
  char *placed = NULL;
  size = __klee_fix_value(size);
  if (size <= LOW_PAGES_END - next && !has_mapped_page((char *)next, size))
    placed = claim((char *)next, size, false);
  if (placed)
    next = smaller(next + size + PAGE_BYTES, LOW_PAGES_END);
  else
    __klee_unmodelled("MAP_32BIT when the low addresses are in use");
  return placed;
}

/* Makes one of two neighbours that are alike, as Linux does, and gives the one that has `upper`. */
static struct Mapping *join(struct Mapping *lower, struct Mapping *upper) {
  if (!lower || !upper || !lower->is_private_anonymous || !upper->is_private_anonymous ||
      lower->is_mixed || upper->is_mixed || lower->protection != upper->protection ||
      block_at(lower->start) != block_at(upper->start))
    return upper;
  lower->backed = lower->size += upper->size;
  forget(upper);
  return lower;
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
  if (is_fixed && size >= -(size_t)address)
    return -ENOMEM;
  if (flags & MAP_FIXED_NOREPLACE && has_mapped_page(address, size))
    return -EEXIST;
  char *placed = NULL;
  if (is_fixed || is_good_hint(address, size)) {
    size = __klee_fix_value(size);
    /* A fork shares whole blocks, so a shared mapping does best in one of its own. */
    placed = claim(address, size, !(flags & MAP_SHARED));
  }
  if (is_fixed && !placed) {
    __klee_unmodelled("mmap over addresses that the engine uses for other memory");
    return -ENOMEM;
  }
  if (!placed && flags & MAP_32BIT && sizeof(void *) > 4 && !(placed = place_low(size)))
    return -ENOMEM;
  char *start = placed ?: allocate_block(size);
  struct Mapping *mapping = new_mapping(start, size, protection);
  if (!mapping)
    return -ENOMEM;
  mapping->is_shared = flags & MAP_SHARED;
  mapping->is_private_anonymous = !file && !(flags & MAP_SHARED);
  mapping->stays_read_only = file && flags & MAP_SHARED && !is_writable(file);
  long result = fill(mapping->start, size, file, offset);
  if (result == 0 && file && flags & MAP_SHARED && file->node->operations == &regular_operations)
    result = share(mapping, file, offset, protection);
  if (result != 0) {
    __klee_sys_munmap(start, size);
    return result;
  }
  __klee_protect(mapping->start, size, access_for(protection));
  if (file && file->node->operations == &regular_operations)
    bar_past_end(mapping, file->node->status.st_size, offset);
  if (placed)
    join(join(mapping_at(start - 1), mapping), mapping_at(start + size));
  return (long)start;
}

long __klee_sys_munmap(char *address, unsigned long size) {
  if ((size == 0) | is_misaligned((size_t)address) | (size > -(size_t)address - PAGE_BYTES))
    return -EINVAL;
  size = whole_pages(size);
  struct Block *block = block_at(address);
  if (block && !block->is_placed) {
    size_t rest = block->size - ((size_t)address - (size_t)block->start);
    if (size > rest)
      __klee_unmodelled("munmap past the end of a mapping, which natively takes its neighbours");
    unmap_range(address, smaller(size, rest));
    if (!has_mapped_page(block->start, block->size))
      retire_block(block);
    return 0;
  }
  /* Only the mappings that the program has placed lie where they natively do. */
  for (struct Mapping *mapping = mappings; mapping;) {
    if (block_at(mapping->start)->is_placed && overlaps(mapping, address, size)) {
      size_t skipped = remaining((size_t)address, (size_t)mapping->start);
      size_t end = smaller((size_t)address + size - (size_t)mapping->start, mapping->size);
      unmap_range(mapping->start + skipped, end - skipped);
      mapping = mappings;
    } else {
      mapping = mapping->next;
    }
  }
  return 0;
}
