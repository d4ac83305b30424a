/* Ends a server that has served all its peers, where the test's path ended: once it waits for more,
 * and none of its threads and descendants has anything left to do. */
#define _GNU_SOURCE
#include "waiting.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* The program is looked at this often, and must be idle so many times in a row. */
enum { PAUSE_NANOSECONDS = 10 * 1000 * 1000, IDLE_LOOKS = 3 };

/* Gives the empty text for a file that has gone. */
static char *read_text(int directory, const char *entry, const char *file, char text[512]) {
  snprintf(text, 512, "%.32s/%s", entry, file);
  int descriptor = openat(directory, text, O_RDONLY | O_CLOEXEC);
  long count = syscall(SYS_read, descriptor, text, 511);
  close(descriptor);
  text[count > 0 ? count : 0] = '\0';
  return text;
}

struct Status {
  char state;
  int parent;
};

static struct Status status_of(int directory, const char *entry) {
  char text[512], *name_end = strrchr(read_text(directory, entry, "stat", text), ')');
  return name_end ? (struct Status){name_end[2], atoi(name_end + 3)} : (struct Status){'X', 0};
}

/* Whether `test` holds for any entry that is named by a number. Takes nothing from the heap, which
 * may be the program's own. */
static bool any_entry(int parent, const char *path, bool (*test)(int, const char *)) {
  int directory = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  _Alignas(struct dirent64) char entries[2048];
  bool holds = false;
  for (ssize_t size; !holds && (size = getdents64(directory, entries, sizeof entries)) > 0;)
    for (char *next = entries; !holds && next < entries + size;) {
      const struct dirent64 *entry = (const void *)next;
      holds = atoi(entry->d_name) > 0 && test(directory, entry->d_name);
      next += entry->d_reclen;
    }
  close(directory);
  return holds;
}

/* A thread that sleeps for a set time will go on by itself. */
static bool is_busy_thread(int tasks, const char *thread) {
  char state = status_of(tasks, thread).state, text[512];
  return atoi(thread) != gettid() &&
         (strchr("RDt", state) || strstr(read_text(tasks, thread, "wchan", text), "nanosleep"));
}

static bool is_busy_descendant(int processes, const char *process) {
  char text[64];
  int ancestor = atoi(process);
  while (ancestor > 1 && ancestor != getpid()) {
    snprintf(text, sizeof text, "%d", ancestor);
    ancestor = status_of(processes, text).parent;
  }
  snprintf(text, sizeof text, "%.32s/task", process);
  return ancestor == getpid() && any_entry(processes, text, is_busy_thread);
}

bool await_or_exit(struct pollfd *descriptors, nfds_t count, const sigset_t *mask) {
  /* Signals get through only during the pauses, so that each one interrupts the wait. */
  sigset_t all, old;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  int ready = 0, error = errno;
  for (int idle_looks = 0; ready == 0 && idle_looks < IDLE_LOOKS;) {
    ready = NEXT(ppoll)(descriptors, count, &(struct timespec){0, PAUSE_NANOSECONDS}, mask ?: &old);
    if (ready == 0)
      idle_looks = any_entry(AT_FDCWD, "/proc", is_busy_descendant) ? 0 : idle_looks + 1;
  }
  bool is_interrupted = ready < 0 && errno == EINTR;
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  if (ready == 0)
    exit(0);
  errno = is_interrupted ? EINTR : error;
  return !is_interrupted;
}

int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *timeout,
          const sigset_t *mask) {
  if (!timeout && has_served_all() && !await_or_exit(descriptors, count, mask))
    return -1;
  return NEXT(ppoll)(descriptors, count, timeout, mask);
}

int poll(struct pollfd *descriptors, nfds_t count, int timeout) {
  if (timeout < 0 && has_served_all() && !await_or_exit(descriptors, count, NULL))
    return -1;
  return NEXT(poll)(descriptors, count, timeout);
}

static bool await_sets(int limit, const fd_set *reading, const fd_set *writing,
                       const fd_set *urgent, const sigset_t *mask) {
  struct pollfd descriptors[FD_SETSIZE];
  nfds_t count = 0;
  for (int descriptor = 0; descriptor < limit && descriptor < FD_SETSIZE; descriptor++) {
    short events = (reading && FD_ISSET(descriptor, reading) ? POLLIN : 0) |
                   (writing && FD_ISSET(descriptor, writing) ? POLLOUT : 0) |
                   (urgent && FD_ISSET(descriptor, urgent) ? POLLPRI : 0);
    if (events)
      descriptors[count++] = (struct pollfd){descriptor, events, 0};
  }
  return await_or_exit(descriptors, count, mask);
}

int pselect(int limit, fd_set *reading, fd_set *writing, fd_set *urgent,
            const struct timespec *timeout, const sigset_t *mask) {
  if (!timeout && has_served_all() && !await_sets(limit, reading, writing, urgent, mask))
    return -1;
  return NEXT(pselect)(limit, reading, writing, urgent, timeout, mask);
}

int select(int limit, fd_set *reading, fd_set *writing, fd_set *urgent, struct timeval *timeout) {
  if (!timeout && has_served_all() && !await_sets(limit, reading, writing, urgent, NULL))
    return -1;
  return NEXT(select)(limit, reading, writing, urgent, timeout);
}

int epoll_pwait(int set, struct epoll_event *events, int most, int timeout, const sigset_t *mask) {
  if (timeout < 0 && has_served_all() && !await_or_exit(&(struct pollfd){set, POLLIN, 0}, 1, mask))
    return -1;
  return NEXT(epoll_pwait)(set, events, most, timeout, mask);
}

int epoll_wait(int set, struct epoll_event *events, int most, int timeout) {
  return epoll_pwait(set, events, most, timeout, NULL);
}
