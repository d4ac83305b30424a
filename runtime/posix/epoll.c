/* epoll, level-triggered. */
#include "events.h"

#include <poll.h>
#include <sys/epoll.h>

struct Interest {
  int descriptor;
  struct File *file;
  struct epoll_event event;
  bool is_disabled;
  struct Interest *next;
};

struct Instance {
  struct Interest *interests;
};

struct Harvest {
  struct Instance *instance;
  struct epoll_event *events;
  int room;
};

static unsigned events_for(const struct Interest *interest) {
  /* Closing the file ends the interest in it. */
  if (interest->is_disabled || interest->file->references == 0)
    return 0;
  return events_of(interest->file) & (interest->event.events | EPOLLERR | EPOLLHUP);
}

static long refuse_read(struct File *file, void *buffer, size_t count, long offset) {
  (void)file, (void)buffer, (void)count, (void)offset;
  return -EINVAL;
}

static long refuse_write(struct File *file, const void *buffer, size_t count, long offset) {
  return refuse_read(file, (void *)buffer, count, offset);
}

static int instance_events(struct File *file) {
  const struct Instance *instance = file->node->endpoint;
  unsigned any = 0;
  for (struct Interest *interest = instance->interests; interest; interest = interest->next)
    any |= events_for(interest);
  return choose(any, POLLIN, 0);
}

static const struct Operations epoll_operations = {refuse_read, refuse_write,
                                                   .events = instance_events};

long __klee_sys_epoll_create1(int flags) {
  if (flags & ~EPOLL_CLOEXEC)
    return -EINVAL;
  struct Node *node = new_node(0600, &epoll_operations);
  node->endpoint = keep(sizeof(struct Instance));
  return open_node(node, O_RDWR | flags);
}

static long find_instance(int descriptor, struct Instance **instance) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  *instance = file->node->endpoint;
  return file->node->operations == &epoll_operations ? 0 : -EINVAL;
}

static long check_watchable(struct File *file) {
  if (file->node->operations == &epoll_operations) {
    __klee_unmodelled("one epoll instance inside another");
    return -EINVAL;
  }
  if (file->node->operations->has_no_position && !file->node->operations->events)
    return -EPERM;
  struct stat status;
  describe_node(file->node, &status);
  return choose(S_ISREG(status.st_mode) | S_ISDIR(status.st_mode), -EPERM, 0);
}

long __klee_sys_epoll_ctl(int descriptor, int operation, int watched, struct epoll_event *event) {
  struct Instance *instance;
  TRY(find_instance(descriptor, &instance));
  struct File *file = file_of(watched);
  if (!file)
    return -EBADF;
  TRY(check_watchable(file));
  if ((operation < EPOLL_CTL_ADD) | (operation > EPOLL_CTL_MOD))
    return -EINVAL;
  struct Interest **link = &instance->interests;
  while (*link && ((*link)->file != file || (*link)->descriptor != watched))
    link = &(*link)->next;
  if ((operation == EPOLL_CTL_ADD) == (*link != NULL))
    return *link ? -EEXIST : -ENOENT;
  if (operation == EPOLL_CTL_DEL) {
    *link = (*link)->next;
    return 0;
  }
  if (event->events & EPOLLET)
    __klee_unmodelled("edge-triggered epoll, which acts as level-triggered");
  if (!*link)
    *link = keep(sizeof **link);
  **link = (struct Interest){watched, file, *event, false, (*link)->next};
  notify_threads();
  return 0;
}

static long collect(void *subject) {
  struct Harvest *harvest = subject;
  long count = 0;
  for (struct Interest *interest = harvest->instance->interests; interest && count < harvest->room;
       interest = interest->next) {
    unsigned events = events_for(interest);
    if (events) {
      harvest->events[count++] = (struct epoll_event){events, interest->event.data};
      interest->is_disabled = interest->event.events & EPOLLONESHOT;
    }
  }
  return count;
}

long __klee_sys_epoll_pwait(int descriptor, struct epoll_event *events, int room, int milliseconds,
                            const SignalSet *mask) {
  struct Harvest harvest = {.events = events, .room = room};
  if (room <= 0)
    return -EINVAL;
  TRY(find_instance(descriptor, &harvest.instance));
  return await_events(collect, &harvest, deadline_after_milliseconds(milliseconds), mask);
}
