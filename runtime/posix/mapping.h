/* What the files on memory mappings share.
 *
 * Invariant: mappings do not overlap, and each lies in a block. The pages of a block that no
 * mapping has are barred as unmapped. */
#ifndef KLEE_POSIX_MAPPING_H
#define KLEE_POSIX_MAPPING_H

#include "family.h"
#include "file.h"

#include <sys/mman.h>

#define LARGEST_MAPPING (1UL << 31)
#define ALIASES "memory that is mapped twice, as for a ring buffer"
/* Linux's usual mmap_min_addr. */
enum { LOWEST_ADDRESS = 64 << 10 };

/* One object of the engine. A pointer can go from one mapping to another only within a block. */
struct Block {
  char *start;
  size_t size;
  /* At an address that the program chose, and so never freed. */
  bool is_placed;
  /* A fork has given its bytes to another process. */
  bool is_shared;
  /* A heap block whose pages have all been unmapped. */
  bool is_retired;
  struct Block *next;
};

/* Pages that are all mapped, and from the same source. */
struct Mapping {
  char *start;
  size_t size;
  /* Set only for a shared mapping of a file. */
  struct Node *node;
  size_t offset;
  bool is_writable;
  bool is_private_anonymous, is_shared;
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

static inline bool is_misaligned(size_t value) { return value % PAGE_BYTES != 0; }

/* On x86, a page that can be written can also be read. */
static inline enum PageAccess access_for(int protection) {
  return protection & PROT_WRITE ? PAGE_WRITABLE
         : protection & (PROT_READ | PROT_EXEC) ? PAGE_READ_ONLY
                                                : PAGE_INACCESSIBLE;
}

/* mapping_blocks.c */
struct Block *block_at(const char *address) SHARED(block_at);
char *allocate_block(size_t size) SHARED(allocate_block);
char *place_block(char *address, size_t size, bool wants_room) SHARED(place_block);
void retire_block(struct Block *block) SHARED(retire_block);
bool is_vacant(const char *address) SHARED(is_vacant);

/* mapping.c */
struct Mapping *mapping_at(const char *address) SHARED(mapping_at);
bool has_mapped_page(const char *address, size_t size) SHARED(has_mapped_page);
struct Mapping *new_mapping(char *start, size_t size, int protection) SHARED(new_mapping);
void attach_mapping(struct Mapping *mapping, struct Node *node) SHARED(attach_mapping);
void write_back(struct Mapping *mapping) SHARED(write_back);
void check_aliases(const struct Mapping *mapping) SHARED(check_aliases);

#endif
