/* Waiting for children. */
#include "family.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct Wanted {
  idtype_t kind;
  int id, options;
};

static bool is_wanted(const struct Process *child, struct Wanted wanted) {
  return child->parent == own_process->id && child->state != REAPED &&
         (wanted.kind == P_ALL || wanted.id == (wanted.kind == P_PID ? child->id : child->group));
}

/* Gives the id of the oldest child with news, 0 if the children have none, or -ECHILD. */
static long look(struct Wanted wanted) {
  long result = -ECHILD;
  for (struct Process *child = first_process.next; child; child = child->next) {
    if (!is_wanted(child, wanted))
      continue;
    if (child->news & wanted.options)
      return child->id;
    result = 0;
  }
  return result;
}

static long await_child(struct Wanted wanted, int *status, struct rusage *usage) {
  long id = look(wanted);
  if (id == 0 && wanted.options & WNOHANG) {
    /* A moment passes, so that a loop which polls lets the children run and their sleeps end. */
    wait_until(elapsed() + SECOND / 1000, AWAIT_SELF);
    id = look(wanted);
  }
  for (; id == 0 && !(wanted.options & WNOHANG); id = look(wanted))
    TRY(block((struct Patience){false, NEVER}, AWAIT_SELF));
  if (id <= 0)
    return id;
  struct Process *child = find_process(id);
  if (status)
    *status = child->status;
  if (usage) {
    __klee_hold_fixed("processor time");
    *usage = (struct rusage){0};
  }
  if (!(wanted.options & WNOWAIT)) {
    child->news = 0;
    child->state = child->state == ENDED ? REAPED : child->state;
  }
  return id;
}

enum { COMMON_OPTIONS = WNOHANG | WSTOPPED | WCONTINUED | __WALL | __WNOTHREAD };

long __klee_sys_wait4(int id, int *status, int options, struct rusage *usage) {
  if (options & ~COMMON_OPTIONS)
    return -EINVAL;
  struct Wanted wanted = {P_PID, id, options | WEXITED};
  if (id <= 0)
    wanted =
        (struct Wanted){id == -1 ? P_ALL : P_PGID, id ? -id : own_process->group, wanted.options};
  return await_child(wanted, status, usage);
}

long __klee_sys_waitid(int kind, int id, void *information, int options, struct rusage *usage) {
  if (kind > P_PGID)
    __klee_unmodelled("descriptors of processes");
  if ((unsigned)kind > P_PGID || options & ~(COMMON_OPTIONS | WEXITED | WNOWAIT) ||
      !(options & (WEXITED | WSTOPPED | WCONTINUED)))
    return -EINVAL;
  int status = 0;
  if (kind == P_PGID && id == 0)
    id = own_process->group;
  long child = await_child((struct Wanted){kind, id, options}, &status, usage);
  TRY(child);
  siginfo_t *change = information;
  if (change)
    memset(change, 0, sizeof *change);
  if (!change || !child)
    return 0;
  change->si_signo = SIGCHLD;
  change->si_pid = child;
  change->si_uid = identity()->user;
  bool is_continued = WIFCONTINUED(status), is_killed = WIFSIGNALED(status);
  change->si_code =
      choose(WIFEXITED(status), CLD_EXITED,
             choose(is_continued, CLD_CONTINUED, choose(is_killed, CLD_KILLED, CLD_STOPPED)));
  change->si_status =
      choose(is_continued, SIGCONT, choose(is_killed, WTERMSIG(status), WEXITSTATUS(status)));
  return 0;
}
