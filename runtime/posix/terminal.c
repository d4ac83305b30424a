/* ioctl: one imaginary terminal, and the few requests that any file takes. */
#include "file.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>

struct WindowSize {
  unsigned short rows, columns, width, height;
};

/* The terminal as klee-replay sets it up: by lines, with no echo and no change to the bytes. */
static struct termios settings KERNEL(terminal_settings) = {
    .c_cflag = B38400 | CS8 | CREAD,
    .c_lflag = ICANON | IEXTEN,
    .c_cc = {[VINTR] = 3,
             [VQUIT] = 28,
             [VERASE] = 127,
             [VKILL] = 21,
             [VEOF] = 4,
             [VMIN] = 1,
             [VSTART] = 17,
             [VSTOP] = 19,
             [VSUSP] = 26,
             [VREPRINT] = 18,
             [VDISCARD] = 15,
             [VWERASE] = 23,
             [VLNEXT] = 22},
};
static struct WindowSize window KERNEL(window) = {.rows = 24, .columns = 80};

/* May be symbolic: a symbolic file is a terminal if it is a character device. */
static bool is_terminal(struct Node *node) {
  struct stat status;
  if (node->operations->describe)
    return node->operations->describe(node, &status) == 1;
  return !node->host_path.text && S_ISCHR(node->status.st_mode);
}

static long control_terminal(unsigned request, void *argument) {
  __klee_hold_fixed("a terminal's first size and settings, which have no effect");
  switch (request) {
  case TCGETS:
    *(struct termios *)argument = settings;
    return 0;
  case TCSETS:
  case TCSETSW:
  case TCSETSF:
    settings = *(struct termios *)argument;
    return 0;
  case TIOCGWINSZ:
    *(struct WindowSize *)argument = window;
    return 0;
  case TIOCSWINSZ:
    window = *(struct WindowSize *)argument;
    return 0;
  case TCSBRK:
  case TCXONC:
  case TCFLSH:
    return 0;
  case TIOCGPGRP:
    return -ENOTTY;
  default:
    __klee_unmodelled("terminal ioctl requests other than those for settings and size");
    return -ENOTTY;
  }
}

static long count_unread(struct File *file, int *count) {
  const struct Operations *operations = file->node->operations;
  if (operations->unread_size) {
    long size = operations->unread_size(file);
    TRY(size);
    *count = size;
    return 0;
  }
  if (operations->has_no_position || !operations->seekable_size)
    return -ENOTTY;
  struct stat status;
  describe_node(file->node, &status);
  *count = remaining(status.st_size, file->offset);
  return 0;
}

enum { SOCKET_REQUESTS = 0x89, FILE_SYSTEM_REQUESTS = 'f' };

long __klee_sys_ioctl(int descriptor, unsigned request, void *argument) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  switch (request) {
  case FIOCLEX:
  case FIONCLEX:
    return __klee_sys_fcntl(descriptor, F_SETFD, request == FIOCLEX);
  case FIONBIO:
    file->flags = (file->flags & ~O_NONBLOCK) | choose(*(int *)argument, O_NONBLOCK, 0);
    return 0;
  case FIONREAD:
    return count_unread(file, argument);
  default:
    if ((_IOC_TYPE(request) == SOCKET_REQUESTS) | (_IOC_TYPE(request) == FILE_SYSTEM_REQUESTS))
      __klee_unmodelled("ioctl requests to sockets and file systems");
    /* Only the terminal's own requests are worth a fork on the kind of file. */
    if (_IOC_TYPE(request) != 'T' || !is_terminal(file->node))
      return -ENOTTY;
    return control_terminal(request, argument);
  }
}
