/* Forks a server for each socket that arrives on standard input, so that all servers have their
 * libraries at the same addresses. Every process here ends when the engine closes its socket. */
#include "host.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leaves the low descriptors to the callee, as in a native run. */
enum { ENGINE_DESCRIPTOR = 250 };

/* Runs a server, and judges the system calls that its filter passes on. Tells the engine how the
 * server ended, or kills it if the engine hangs up. */
static _Noreturn void supervise(int engine) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &child_ended, NULL);
  int pair[2];
  if (!prepare_for_denials() || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
    _exit(1);
  pid_t server = fork();
  if (server < 0)
    _exit(1);
  if (server == 0) {
    sigprocmask(SIG_UNBLOCK, &child_ended, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    int supervisor = fcntl(pair[1], F_DUPFD_CLOEXEC, ENGINE_DESCRIPTOR);
    close(pair[0]);
    close(pair[1]);
    serve(engine, supervisor);
  }
  enum { ENGINE, CHILD, SERVER, LISTENER, EVENTS };
  struct pollfd events[] = {[ENGINE] = {.fd = engine, .events = POLLRDHUP},
                            [CHILD] = {.fd = signalfd(-1, &child_ended, 0), .events = POLLIN},
                            [SERVER] = {.fd = pair[0], .events = POLLIN},
                            [LISTENER] = {.fd = -1, .events = POLLIN}};
  struct signalfd_siginfo signal_taken;
  int status;
  while (waitpid(server, &status, WNOHANG) != server) {
    poll(events, EVENTS, -1);
    if (events[ENGINE].revents || events[CHILD].fd < 0 ||
        (events[CHILD].revents && read(events[CHILD].fd, &signal_taken, sizeof signal_taken) < 0) ||
        (events[SERVER].revents && !receive_descriptors(pair[0], &events[LISTENER].fd, 1))) {
      kill(-server, SIGKILL);
      _exit(0);
    }
    if (events[LISTENER].revents & POLLIN)
      judge_call(events[LISTENER].fd, server);
  }
  kill(-server, SIGKILL);
  begin_reply(WIFSIGNALED(status) ? SIGNALLED : EXITED);
  put_word(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
  send_reply(engine);
  _exit(0);
}

/* The engine can read heap blocks, but not the stack. */
static void move_strings_off_the_stack(void) {
  size_t count = 0;
  while (environ[count])
    count++;
  char **copy = calloc(count + 1, sizeof *copy);
  for (size_t index = 0; index < count; index++)
    copy[index] = strdup(environ[index]);
  environ = copy;
  program_invocation_name = strdup(program_invocation_name);
  program_invocation_short_name = strdup(program_invocation_short_name);
}

static void load_libstdcxx(void) {
  static char initialiser;
  void *library = dlopen("libstdc++.so.6", RTLD_NOW | RTLD_GLOBAL);
  void (*set_up_streams)(void *) = library ? dlsym(library, "_ZNSt8ios_base4InitC1Ev") : NULL;
  if (set_up_streams)
    set_up_streams(&initialiser);
}

int main(int argc, char **argv) {
  /* Ctrl-C is for the engine, and a callee that signals its process group must not reach it. */
  setsid();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGCHLD, SIG_IGN);
  move_strings_off_the_stack();
  if (argc > 1 && !strcmp(argv[1], "--libstdc++"))
    load_libstdcxx();
  /* The three standard streams come first, in the order of their numbers. */
  enum { SOCKET = 3, DESCRIPTORS };
  int connection[DESCRIPTORS];
  while (receive_descriptors(STDIN_FILENO, connection, DESCRIPTORS)) {
    if (fork() == 0) {
      int engine = fcntl(connection[SOCKET], F_DUPFD_CLOEXEC, ENGINE_DESCRIPTOR);
      for (int stream = 0; stream < SOCKET; stream++) {
        dup2(connection[stream], stream);
        close(connection[stream]);
      }
      close(connection[SOCKET]);
      supervise(engine);
    }
    for (int index = 0; index < DESCRIPTORS; index++)
      close(connection[index]);
  }
  _exit(0);
}
