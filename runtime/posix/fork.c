/* The start and the end of a child, and the signals between processes.
 *
 * A process acts on a signal itself, when it next runs, since its handlers are in its own memory.
 */
#include "signals.h"

#include <signal.h>
#include <sys/wait.h>

#include "threads/scheduler.h"

enum { MOST_PROCESSES = 1024 };

/* The status of a process that was continued. */
enum { CONTINUED = 0xffff };

static void take_signals_in_thread(void) {
  take_signals();
  __klee_thread_exit();
}

static void tell_parent(struct Process *child, int news, int code, int status) {
  child->news = news;
  struct Process *parent = find_process(child->parent);
  if (news == WEXITED && (!parent || parent->discards_children))
    child->state = REAPED;
  if (parent && (news == WEXITED || !parent->ignores_stops))
    post_signal(parent, SIGCHLD, (struct Sender){code, child->id, status});
  notify_threads();
}

void post_signal(struct Process *target, int number, struct Sender sender) {
  if (!is_alive(target))
    return;
  if (target->state == STOPPED && (number == SIGCONT || number == SIGKILL)) {
    target->state = RUNNING;
    if (number == SIGCONT) {
      target->status = CONTINUED;
      tell_parent(target, WCONTINUED, CLD_CONTINUED, SIGCONT);
    }
  }
  struct Signal **link = &target->incoming;
  while (*link)
    link = &(*link)->next;
  *link = malloc(sizeof **link);
  **link = (struct Signal){number, sender, NULL};
  if (!target->waiting_threads && target != own_process)
    __klee_process_interrupt(target->id - KLEE_PROCESS_ID, take_signals_in_thread);
  notify_threads();
}

/* Waits for any change, with signals held back. */
static void wait_undisturbed(void) {
  own_process->waiting_threads++;
  __klee_begin_pause(NULL);
  bool was_woken = __klee_thread_wait(NULL, NEVER);
  __klee_end_pause();
  own_process->waiting_threads--;
  if (!was_woken)
    wait_in_vain(AWAIT_OUTSIDE);
}

void stop_process(int number) {
  if (number != SIGSTOP)
    __klee_unmodelled("whether a process group is orphaned, and so cannot be stopped");
  __klee_leave_unchecked("a stop of a process during a computation");
  own_process->state = STOPPED;
  own_process->status = W_STOPCODE(number);
  tell_parent(own_process, WSTOPPED, CLD_STOPPED, number);
  while (own_process->state == STOPPED)
    wait_undisturbed();
}

void return_memory(void) {
  if (own_process->borrows_memory && own_process->parent != KLEE_PARENT_ID)
    __klee_process_return_memory(own_process->parent - KLEE_PROCESS_ID);
  own_process->borrows_memory = false;
}

void end_process(int status) {
  return_memory();
  if (release_mappings)
    release_mappings();
  __klee_sys_close_range(0, UINT_MAX, 0);
  own_process->state = ENDED;
  own_process->status = status;
  bool is_last = true;
  for (struct Process *other = &first_process; other; other = other->next) {
    is_last &= !is_alive(other);
    if (other->parent == own_process->id) {
      other->parent = KLEE_PARENT_ID;
      other->state = is_alive(other) ? other->state : REAPED;
    }
  }
  if (is_last)
    __klee_end_path(shell_status(first_process.status));
  bool has_exited = WTERMSIG(status) == 0;
  tell_parent(own_process, WEXITED, choose(has_exited, CLD_EXITED, CLD_KILLED),
              choose(has_exited, WEXITSTATUS(status), WTERMSIG(status)));
  __klee_process_end();
}

/* The engine knows this function by name. */
void __klee_end_process(int status) { end_process(W_EXITCODE(status & 0xff, 0)); }

/* The child, or NULL in the child itself. */
static struct Process *fork_process(struct Process *youngest, bool borrows_memory) {
  struct Process *child = youngest->next = keep(sizeof *child);
  *child = (struct Process){.id = youngest->id + 1,
                            .parent = own_process->id,
                            .group = own_process->group,
                            .session = own_process->session,
                            .borrows_memory = borrows_memory,
                            .discards_children = own_process->discards_children,
                            .ignores_stops = own_process->ignores_stops,
                            .waiting_threads = 1};
  copy_descriptors();
  if (__klee_process_fork(__klee_end_process))
    return child;
  if (borrows_memory)
    unshare_descriptors();
  own_process = child;
  child->leader = __klee_thread_self();
  child->waiting_threads = 0;
  timer.expire = NULL;
  keep_own_thread();
  forget_pending_signals();
  if (__klee_forget_other_threads)
    __klee_forget_other_threads();
  return NULL;
}

static long start_child(bool suspends_parent) {
  struct Process *youngest = &first_process;
  while (youngest->next)
    youngest = youngest->next;
  if (youngest->id - KLEE_PROCESS_ID == MOST_PROCESSES) {
    __klee_unmodelled("more than 1,024 forks on a path");
    return -EAGAIN;
  }
  __klee_watch_stdout();
  /* The child runs in a copy of the memory, which then replaces its parent's. That would undo what
   * other threads have done meanwhile. */
  if (suspends_parent && __klee_has_threads())
    __klee_unmodelled("what a child of vfork writes to the memory of a parent that has threads");
  struct Process *child = fork_process(youngest, suspends_parent && !__klee_has_threads());
  if (!child)
    return 0;
  if (share_mappings)
    share_mappings();
  while (suspends_parent && is_alive(child) && !child->has_executed)
    wait_undisturbed();
  own_process->waiting_threads++;
  __klee_begin_pause(NULL);
  __klee_thread_preempt();
  __klee_end_pause();
  own_process->waiting_threads--;
  return child->id;
}

long __klee_sys_fork(void) { return start_child(false); }

long __klee_sys_vfork(void) {
  /* errno gets its memory at the first use, and the child must find the same. */
  (void)*(volatile int *)&errno;
  return start_child(true);
}
