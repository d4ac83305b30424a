/* Mounts littlefs on a flash whose first two blocks are symbolic; see docs/firmware.md. */
#include <klee/klee.h>
#include <string.h>

#include "lfs.h"

enum { BLOCK_SIZE = 128, BLOCKS = 4, CACHE_SIZE = 16 };
static uint8_t flash[BLOCKS][BLOCK_SIZE], caches[3][CACHE_SIZE];

static int read_flash(const struct lfs_config *config, lfs_block_t block, lfs_off_t offset, void *to, lfs_size_t size) {
  memcpy(to, &flash[block][offset], size);
  return 0;
}

static int write_flash(const struct lfs_config *config, lfs_block_t block, lfs_off_t offset, const void *from, lfs_size_t size) {
  memcpy(&flash[block][offset], from, size);
  return 0;
}

static int erase_flash(const struct lfs_config *config, lfs_block_t block) {
  memset(flash[block], 0xff, BLOCK_SIZE);
  return 0;
}

static int sync_flash(const struct lfs_config *config) { return 0; }

static const struct lfs_config config = {
    .read = read_flash, .prog = write_flash, .erase = erase_flash, .sync = sync_flash,
    .read_size = 16, .prog_size = 16, .block_size = BLOCK_SIZE, .block_count = BLOCKS, .block_cycles = 100,
    .cache_size = CACHE_SIZE, .lookahead_size = CACHE_SIZE,
    .read_buffer = caches[0], .prog_buffer = caches[1], .lookahead_buffer = caches[2],
};

int main(void) {
  lfs_t lfs;
  /* A fresh file system first, which must mount. */
  klee_assert(lfs_format(&lfs, &config) == 0 && lfs_mount(&lfs, &config) == 0 && lfs_unmount(&lfs) == 0);
  klee_make_symbolic(flash, 2 * BLOCK_SIZE, "flash");
  return lfs_mount(&lfs, &config) == 0 && lfs_unmount(&lfs) == 0;
}
