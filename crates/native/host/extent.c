/* Finds the piece of the libraries' memory that holds an address. The stack, the allocator's own
 * records and this program's variables are in none. */
#include "host.h"
#include <link.h>
#include <stdio.h>
#include <sys/param.h>

struct search {
  uintptr_t address;
  struct extent found;
  bool is_ours, is_padding;
};

static bool holds(struct extent extent, uintptr_t address) {
  return address - extent.start < extent.size;
}

static int search_library(struct dl_phdr_info *library, size_t size, void *context) {
  (void)size;
  struct search *search = context;
  for (int index = 0; index < library->dlpi_phnum; index++) {
    const ElfW(Phdr) *header = &library->dlpi_phdr[index];
    bool is_local = header->p_type == PT_TLS && library->dlpi_tls_data;
    uintptr_t start =
        is_local ? (uintptr_t)library->dlpi_tls_data : library->dlpi_addr + header->p_vaddr;
    struct extent segment = {start - start % 8, header->p_memsz + start % 8,
                             is_local || header->p_flags & PF_W ? WRITABLE : READ_ONLY};
    if ((is_local || header->p_type == PT_LOAD) && holds(segment, search->address)) {
      search->found = segment;
      search->is_ours = !*library->dlpi_name;
      return true;
    }
    struct extent pages = {start - start % PAGE, roundup(start % PAGE + header->p_memsz, PAGE), 0};
    search->is_padding |= header->p_type == PT_LOAD && holds(pages, search->address);
  }
  return false;
}

/* The C library maps files, such as locales, without going through mmap's public name. */
static struct extent find_mapped_file(uintptr_t address) {
  struct extent found = {.kind = NOWHERE};
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps)
    return found;
  uintptr_t start, end, inode;
  char access[5];
  while (fscanf(maps, "%lx-%lx %4s %*x %*s %lu%*[^\n]", &start, &end, access, &inode) == 4)
    if (start <= address && address < end && inode && access[0] == 'r' && access[1] == '-')
      found = (struct extent){start, end - start, READ_ONLY};
  fclose(maps);
  return found;
}

struct extent find_extent(uintptr_t address) {
  struct search search = {address, lend_block(address), false, false};
  if (search.found.kind == NOWHERE && !dl_iterate_phdr(search_library, &search) &&
      !search.is_padding)
    return find_mapped_file(address);
  return search.is_ours ? (struct extent){.kind = NOWHERE} : search.found;
}
