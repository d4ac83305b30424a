/* musl's FILE, with its fields where glibc has them.
 *
 * getc_unlocked and its kin are macros in glibc's headers, and gnulib reads and writes these
 * fields itself. The flags for end of file and error already agree. */

struct _IO_FILE {
  unsigned flags;
  unsigned char *rpos, *rend, *glibc_read_base;
  unsigned char *wbase, *wpos;
  /* Stays null, so that the putc_unlocked macro always calls __overflow. */
  unsigned char *glibc_write_end;
  unsigned char *buf, *glibc_buf_end;
  void *glibc_pushback[4];
  FILE *next;
  int fd, glibc_more_flags;
  long glibc_private[3];
  long long glibc_offset;

  unsigned char *wend;
  size_t buf_size;
  size_t (*read)(FILE *, unsigned char *, size_t);
  size_t (*write)(FILE *, const unsigned char *, size_t);
  off_t (*seek)(FILE *, off_t, int);
  int (*close)(FILE *);
  FILE *prev;
  int pipe_pid, mode, lbf;
  volatile int lock;
  long lockcount;
  void *cookie;
  off_t off;
  char *getln_buf;
  unsigned char *shend;
  off_t shlim, shcnt;
  FILE *prev_locked, *next_locked;
  struct __locale_struct *locale;
};
