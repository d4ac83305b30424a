/* Processes. Each has a copy of the model's variables, but for those marked KERNEL and the blocks
 * from malloc, which all share. */
#ifndef KLEE_POSIX_FAMILY_H
#define KLEE_POSIX_FAMILY_H

#include "clock.h"

enum { LAST_SIGNAL = 64 };

/* What a handler learns about where its signal came from. */
struct Sender {
  int code, id, status;
  /* What a timer was made with, or what sigqueue was given. */
  void *value;
};

struct Signal {
  int number;
  struct Sender sender;
  struct Signal *next;
  /* Null if any thread may take it. */
  struct thread_signals *thread;
};

struct Process {
  int id, parent, group, session;
  enum { RUNNING, STOPPED, ENDED, REAPED } state;
  /* As waitpid gives it. May be symbolic. */
  int status;
  /* The flag of waitid that would report the latest change of state, or 0 once it has. */
  int news;
  /* The engine's number for the thread whose id is the process's. */
  unsigned leader;
  bool has_executed;
  /* Whether it is a child of vfork whose writes its parent will see. */
  bool borrows_memory;
  /* Whether its action for SIGCHLD says so. */
  bool discards_children, ignores_stops;
  /* How many of its threads will look at `incoming` when they next run. */
  int waiting_threads;
  /* The signals from other processes that it has yet to take, oldest first. */
  struct Signal *incoming;
  /* The next younger one. */
  struct Process *next;
};

extern struct Process first_process KERNEL(first_process);
extern struct Process *own_process LASTING(own_process);
int own_thread_id(void) SHARED(own_thread_id);

static inline bool has_forked(void) { return first_process.next; }

static inline bool is_alive(const struct Process *process) { return process->state < ENDED; }

/* The status of waitpid as a shell shows it. */
static inline int shell_status(int status) {
  return choose(status & 0x7f, 128 + (status & 0x7f), status >> 8);
}

/* NULL if there is none. 0 stands for the caller. */
struct Process *find_process(int id) SHARED(find_process);

/* Acts on the signals that other processes and threads have sent. Every system call ends with it.
 * Both are null unless the program can have signals. */
__attribute__((weak)) enum Wake take_signals(void) __asm__("__klee_take_signals");
__attribute__((weak)) bool has_signals_to_take(void) SHARED(has_signals_to_take);

/* These are null unless the program can fork, so that no other program links them. */
#define IF_FORKING __attribute__((weak))
IF_FORKING void post_signal(struct Process *target, int number, struct Sender sender)
    SHARED(post_signal);
/* `status` is as waitpid gives it. */
IF_FORKING _Noreturn void end_process(int status) SHARED(end_process);
/* Ends the time in which a child of vfork runs in its parent's memory. */
IF_FORKING void return_memory(void) SHARED(return_memory);
/* Returns once the process is continued. */
IF_FORKING void stop_process(int number) SHARED(stop_process);

/* What the other topics do for a child at a fork, at exec, and when a process ends. */
void copy_descriptors(void) SHARED(copy_descriptors);
void unshare_descriptors(void) SHARED(unshare_descriptors);
void close_on_exec(void) SHARED(close_on_exec);
bool has_more_than_streams(void) SHARED(has_more_than_streams);
bool is_open_after_exec(int descriptor) SHARED(is_open_after_exec);
bool has_changed_priority(void) SHARED(has_changed_priority);
void forget_pending_signals(void) SHARED(forget_pending_signals);
void forget_handlers(void) SHARED(forget_handlers);
/* These are null unless the program can map. */
__attribute__((weak)) void share_mappings(void) SHARED(share_mappings);
__attribute__((weak)) void release_mappings(void) SHARED(release_mappings);

/* The engine's side. It numbers processes from 0, in the order of their forks. */

/* Returns the child's number, and 0 in the child. From now on `_exit` calls `exit_hook`. */
int __klee_process_fork(void (*exit_hook)(int));
/* Ends all threads of the running process. */
_Noreturn void __klee_process_end(void);
/* Starts a thread in another process. `start` must not return. */
void __klee_process_interrupt(int number, void (*start)(void));
/* Copies a mapping's bytes to the processes that have it too, now and whenever one of them runs. */
void __klee_process_share(void *start);
/* Replaces the memory of a process that has not run since it forked by the running one's, but for
 * the LASTING variables. */
void __klee_process_return_memory(int number);
/* Calls `entry`, or else the program's own, with all variables but KERNEL and LASTING ones as they
 * were at the start. */
_Noreturn void __klee_process_replace(int (*entry)(int, char **, char **), int argc, char **argv,
                                      char **envp);
/* Whether the concrete path is the name that the engine was given the program by. */
int __klee_process_is_own_program(const char *path);

#endif
