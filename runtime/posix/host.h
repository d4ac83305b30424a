/* The host's descriptions of files, in the program's own layouts.
 *
 * The engine answers in the layouts of x86-64, and tests hold a file's status in that layout too,
 * whatever the program's architecture. */
#ifndef KLEE_POSIX_HOST_H
#define KLEE_POSIX_HOST_H

#include "support.h"

#include <sys/statfs.h>

struct HostTime {
  int64_t seconds, nanoseconds;
};

struct HostStatus {
  uint64_t device, inode, links;
  uint32_t mode, user, group, padding;
  uint64_t special_device;
  int64_t size, block_size, blocks;
  struct HostTime accessed, modified, changed;
  int64_t reserved[3];
};

struct HostFileSystem {
  uint64_t type, block_size, blocks, free_blocks, available_blocks, files, free_files;
  __fsid_t id;
  uint64_t longest_name, fragment_size, flags, reserved[4];
};

#ifdef __x86_64__

static inline long host_status(const char *path, struct stat *status) {
  return __klee_host_status(path, (struct HostStatus *)status);
}

static inline long host_stream(int stream, struct stat *status) {
  return __klee_host_stream(stream, (struct HostStatus *)status);
}

static inline long host_file_system(const char *path, struct statfs *status) {
  return __klee_host_file_system(path, (struct HostFileSystem *)status);
}

#else

static inline long narrow_size(uint64_t size) {
  if (size <= LONG_MAX)
    return size;
  __klee_unmodelled("sizes and counts beyond 31 bits in 32-bit code");
  return LONG_MAX;
}

static inline struct stat narrow_status(const struct HostStatus *wide) {
  return (struct stat){.st_dev = wide->device,
                       .st_ino = wide->inode ^ wide->inode >> 32,
                       .st_mode = wide->mode,
                       .st_nlink = wide->links,
                       .st_uid = wide->user,
                       .st_gid = wide->group,
                       .st_rdev = wide->special_device,
                       .st_size = narrow_size(wide->size),
                       .st_blksize = wide->block_size,
                       .st_blocks = wide->blocks,
                       .st_atim = {wide->accessed.seconds, wide->accessed.nanoseconds},
                       .st_mtim = {wide->modified.seconds, wide->modified.nanoseconds},
                       .st_ctim = {wide->changed.seconds, wide->changed.nanoseconds}};
}

static inline long host_status(const char *path, struct stat *status) {
  struct HostStatus wide;
  TRY(__klee_host_status(path, &wide));
  *status = narrow_status(&wide);
  return 0;
}

static inline long host_stream(int stream, struct stat *status) {
  struct HostStatus wide;
  long result = __klee_host_stream(stream, &wide);
  TRY(result);
  *status = narrow_status(&wide);
  return result;
}

static inline long host_file_system(const char *path, struct statfs *status) {
  struct HostFileSystem wide;
  TRY(__klee_host_file_system(path, &wide));
  *status = (struct statfs){.f_type = wide.type,
                            .f_bsize = wide.block_size,
                            .f_blocks = narrow_size(wide.blocks),
                            .f_bfree = narrow_size(wide.free_blocks),
                            .f_bavail = narrow_size(wide.available_blocks),
                            .f_files = narrow_size(wide.files),
                            .f_ffree = narrow_size(wide.free_files),
                            .f_fsid = wide.id,
                            .f_namelen = wide.longest_name,
                            .f_frsize = wide.fragment_size,
                            .f_flags = wide.flags};
  return 0;
}

#endif

#endif
