// paths: 1
// complete: yes
// Signals between processes end, stop, interrupt and inform them.
#include <errno.h>
#include <klee/klee.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static volatile sig_atomic_t sender, code;

static void note(int number, siginfo_t *information, void *context) {
  sender = information->si_pid;
  code = information->si_code;
}

static int status_of(pid_t child, int options) {
  int status;
  CHECK(waitpid(child, &status, options) == child);
  return status;
}

static pid_t sleeper(void) {
  pid_t child = fork();
  while (child == 0)
    sleep(100);
  return child;
}

int main(void) {
  pid_t child = sleeper();
  CHECK(waitpid(child, NULL, WNOHANG) == 0);
  CHECK(kill(child, SIGSTOP) == 0 && WSTOPSIG(status_of(child, WUNTRACED)) == SIGSTOP);
  CHECK(kill(child, SIGCONT) == 0 && WIFCONTINUED(status_of(child, WCONTINUED)));
  CHECK(kill(child, SIGTERM) == 0 && WTERMSIG(status_of(child, 0)) == SIGTERM);
  CHECK(kill(child, 0) == -1 && errno == ESRCH);

  // A group is signalled as a whole.
  child = sleeper();
  pid_t second = sleeper();
  CHECK(setpgid(child, 0) == 0 && setpgid(second, child) == 0 && kill(-child, SIGKILL) == 0);
  siginfo_t change;
  CHECK(waitid(P_PID, second, &change, WEXITED) == 0 && change.si_code == CLD_KILLED);
  CHECK(WTERMSIG(status_of(child, 0)) == SIGKILL);

  // A handler ends a loop that makes no call.
  struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO};
  sigaction(SIGUSR1, &action, NULL);
  if ((child = fork()) == 0)
    _exit(kill(getppid(), SIGUSR1));
  while (sender != child) {
  }
  CHECK(status_of(child, 0) == 0);

  // SIGCHLD does not interrupt a wait that can go on.
  sigaction(SIGCHLD, &action, NULL);
  if ((child = fork()) == 0)
    _exit(0);
  CHECK(status_of(child, 0) == 0);
  while (sender != child)
    usleep(1000);
  CHECK(code == CLD_EXITED);

  signal(SIGCHLD, SIG_IGN);
  if (fork() == 0)
    _exit(0);
  CHECK(wait(NULL) == -1 && errno == ECHILD);
  return 0;
}
