/* The host's devices. The harmless ones are modelled; no real one is ever opened. */
#include "file.h"
#include "inputs.h"
#include <poll.h>
#include <sys/random.h>

/* Major 1, as Linux numbers them. */
enum { NULL_DEVICE = 0x103, ZERO = 0x105, FULL = 0x107, RANDOM = 0x108, URANDOM = 0x109 };
enum { CONTROLLING_TERMINAL = 0x500 };

struct SymbolicRandom symbolic_random;

/* The bytes of --sym-random, and then the same on every run, from a linear congruential generator.
 * crates/replay has the same generator. */
long __klee_sys_getrandom(void *buffer, unsigned long count, unsigned flags) {
  static uint64_t state KERNEL(random_state);
  if (flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
    return -EINVAL;
  count = __klee_fix_value(count);
  size_t symbolic = smaller(count, symbolic_random.size - symbolic_random.used);
  if (symbolic)
    memcpy(buffer, symbolic_random.bytes + symbolic_random.used, symbolic);
  symbolic_random.used += symbolic;
  if (symbolic < count)
    __klee_hold_fixed(symbolic_random.size ? "later random bytes" : "random bytes (--sym-random)");
  for (size_t index = symbolic; index < count; index++) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    ((char *)buffer)[index] = state >> 56;
  }
  return count;
}

static long read_device(struct File *file, void *buffer, size_t count, long offset) {
  (void)offset;
  switch (file->node->status.st_rdev) {
  case NULL_DEVICE:
    return 0;
  case ZERO:
  case FULL:
    memset(buffer, 0, count);
    return count;
  default:
    return __klee_sys_getrandom(buffer, count, 0);
  }
}

static long write_device(struct File *file, const void *buffer, size_t count, long offset) {
  (void)buffer, (void)offset;
  return file->node->status.st_rdev == FULL ? -ENOSPC : (long)count;
}

static long device_size(struct File *file) {
  (void)file;
  return 0;
}

static int random_events(struct File *file) {
  (void)file;
  return POLLIN;
}

#define DEVICE read_device, write_device, .seekable_size = device_size, .has_no_position = true

static long refuse(struct File *file) {
  /* A program without a controlling terminal gets the same answer from Linux. */
  const struct stat *status = &file->node->status;
  if (status->st_rdev != CONTROLLING_TERMINAL && !S_ISSOCK(status->st_mode))
    __klee_unmodelled("opening a device or FIFO of the host");
  return -ENXIO;
}

const struct Operations *device_operations(const struct stat *status) {
  static const struct Operations refused = {.open = refuse};
  static const struct Operations full = {DEVICE};
  static const struct Operations bottomless = {DEVICE, .discards_writes = true};
  static const struct Operations random = {DEVICE, .discards_writes = true,
                                           .events = random_events};
  switch (S_ISCHR(status->st_mode) ? status->st_rdev : 0) {
  case FULL:
    return &full;
  case RANDOM:
    return &random;
  case NULL_DEVICE:
  case ZERO:
  case URANDOM:
    return &bottomless;
  default:
    return &refused;
  }
}
