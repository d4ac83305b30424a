/* glibc's struct stat, which is what the POSIX model fills. musl's own is made from this too. */
struct kstat {
  dev_t st_dev;
  unsigned short __after_device;
  ino_t st_ino;
  mode_t st_mode;
  nlink_t st_nlink;
  uid_t st_uid;
  gid_t st_gid;
  dev_t st_rdev;
  unsigned short __after_special_device;
  off_t st_size;
  blksize_t st_blksize;
  blkcnt_t st_blocks;
  long st_atime_sec, st_atime_nsec;
  long st_mtime_sec, st_mtime_nsec;
  long st_ctime_sec, st_ctime_nsec;
  unsigned long __reserved[2];
};
