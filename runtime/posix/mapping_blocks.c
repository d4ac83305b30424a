/* The engine's objects that hold mappings. */
#include "mapping.h"

/* An object cannot grow, so a placed block has room for the mappings that may come to touch it. */
enum { ROOM_BELOW = 1 << 20, ROOM_ABOVE = 16 << 20 };
/* How many heap blocks stay after their last page is unmapped, to be mapped again. */
enum { MOST_RETIRED = 8 };

static struct Block *blocks;

/* Where a freed block was. */
static struct Hole {
  size_t start, size;
  struct Hole *next;
} *holes;

struct Block *block_at(const char *address) {
  struct Block *block = blocks;
  while (block && (size_t)address - (size_t)block->start >= block->size)
    block = block->next;
  return block;
}

static char *add_block(char *start, size_t size, bool is_placed) {
  if (start) {
    struct Block *block = __klee_calloc(1, sizeof *block);
    *block = (struct Block){.start = start, .size = size, .is_placed = is_placed, .next = blocks};
    blocks = block;
  }
  return start;
}

char *allocate_block(size_t size) { return add_block(__klee_allocate_pages(size), size, false); }

/* If the check of pages is off, only the bounds of a live block catch a stray access. */
static bool can_bar_pages(void) {
  static bool is_known, can_bar;
  char *page = is_known ? NULL : __klee_allocate_pages(PAGE_BYTES);
  if (page) {
    __klee_protect(page, PAGE_BYTES, PAGE_UNMAPPED);
    can_bar = !__klee_readable_bytes(page, 1);
    is_known = true;
    __klee_free(page);
  }
  return can_bar;
}

static bool place_unmapped(size_t start, size_t end) {
  char *placed = add_block(__klee_place_pages((void *)start, end - start), end - start, true);
  if (placed)
    __klee_protect(placed, end - start, PAGE_UNMAPPED);
  return placed;
}

/* Makes a block for the range, or for its part before the next block. Gives a pointer to `address`
 * in the new block, or NULL if something else is there. */
char *place_block(char *address, size_t size, bool wants_room) {
  size_t start = (size_t)address, end = start + size;
  size_t lowest = start - smaller(ROOM_BELOW, start - LOWEST_ADDRESS);
  size_t highest = end + smaller(ROOM_ABOVE, -end - PAGE_BYTES);
  for (struct Block *block = blocks; block; block = block->next) {
    size_t other = (size_t)block->start;
    if (block->is_placed && other > start)
      highest = smaller(highest, other);
    else if (block->is_placed && other + block->size > lowest)
      lowest = other + block->size;
  }
  if (!(wants_room && can_bar_pages() && place_unmapped(lowest, highest)) &&
      !place_unmapped(start, smaller(end, highest)))
    return NULL;
  return blocks->start + (start - (size_t)blocks->start);
}

static void free_block(struct Block **link) {
  struct Block *block = *link;
  *link = block->next;
  struct Hole *hole = __klee_calloc(1, sizeof *hole);
  *hole = (struct Hole){(size_t)block->start, block->size, holes};
  holes = hole;
  __klee_free(block->start);
  __klee_free(block);
}

/* For a heap block that has lost its last mapping. The list has the latest retired blocks first. */
void retire_block(struct Block *block) {
  struct Block **link = &blocks;
  while (*link != block)
    link = &(*link)->next;
  if (block->is_shared || !can_bar_pages() || klee_is_symbolic(block->size)) {
    free_block(link);
    return;
  }
  *link = block->next;
  block->next = blocks;
  block->is_retired = true;
  blocks = block;
  int count = 0;
  for (link = &blocks; *link; link = &(*link)->next)
    if ((*link)->is_retired && ++count > MOST_RETIRED) {
      free_block(link);
      return;
    }
}

/* For an address outside all mappings: whether it is known to belong to no variable or block. */
bool is_vacant(const char *address) {
  if (block_at(address))
    return true;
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
