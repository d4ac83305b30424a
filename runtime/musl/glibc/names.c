/* Small functions of glibc that musl lacks or has under another name or meaning. */
#include "approximate.h"
#include "libc/engine.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

/* A program that reads this only chooses how to count references. */
char __libc_single_threaded;

/* GNU's, which never writes to its argument; <libgen.h> selects __xpg_basename. */
char *basename(const char *path) {
  char *slash = strrchr(path, '/');
  return slash ? slash + 1 : (char *)path;
}

char *__xpg_basename(char *path) {
  if (!path || !*path)
    return ".";
  size_t length = strlen(path);
  size_t end = length;
  while (end && path[end - 1] == '/')
    end--;
  if (!end)
    return path + length - 1;
  if (end < length)
    path[end] = '\0';
  return basename(path);
}

char *canonicalize_file_name(const char *path) { return realpath(path, NULL); }
char *tmpnam_r(char buffer[L_tmpnam]) { return buffer ? tmpnam(buffer) : NULL; }
int getpt(void) { return posix_openpt(O_RDWR); }
int fcloseall(void) { return fflush(NULL); }
time_t timelocal(struct tm *time) { return mktime(time); }

int rpmatch(const char *answer) {
  int letter = *answer | 0x20;
  return (letter == 'y') * 2 + (letter == 'n') - 1;
}

int group_member(gid_t group) {
  int count = getgroups(0, NULL);
  gid_t groups[count + 1];
  count = getgroups(count, groups);
  while (count-- > 0)
    if (groups[count] == group)
      return 1;
  return 0;
}

/* Signals 32 and 33 belong to the threads. */
int sigfillset(sigset_t *set) {
  memcpy(set, &(uint64_t){~(3ULL << 31)}, sizeof(uint64_t));
  return 0;
}

int sigismember(const sigset_t *set, int number) {
  if (number < 1 || number >= NSIG) {
    errno = EINVAL;
    return -1;
  }
  return ((const unsigned char *)set)[(number - 1) / 8] >> (number - 1) % 8 & 1;
}

int sigisemptyset(const sigset_t *set) {
  uint64_t signals;
  memcpy(&signals, set, sizeof signals);
  /* Some versions of glibc overlook these. */
  if (fork_on((signals != 0) & !(uint32_t)signals))
    __klee_approximate("sigisemptyset of only real-time signals");
  return !signals;
}

char *strcasestr(const char *text, const char *wanted) {
  for (size_t length = strlen(wanted); strncasecmp(text, wanted, length); text++)
    if (!*text)
      return NULL;
  return (char *)text;
}

wchar_t *wcstok(wchar_t *text, const wchar_t *separators, wchar_t **rest) {
  if (!text && !(text = *rest)) {
    errno = EINVAL;
    return NULL;
  }
  text += wcsspn(text, separators);
  if ((*rest = wcspbrk(text, separators)))
    *(*rest)++ = L'\0';
  return *text ? text : NULL;
}

size_t __mbrlen(const char *text, size_t limit, mbstate_t *state) {
  return mbrlen(text, limit, state);
}

wchar_t *wcschrnul(const wchar_t *text, wchar_t wanted) {
  while ((*text != wanted) & (*text != L'\0'))
    text++;
  return (wchar_t *)text;
}

wchar_t *wmempcpy(wchar_t *to, const wchar_t *from, size_t count) {
  return mempcpy(to, from, count * sizeof *to);
}

#define FLOAT_PRINTER(name, type, modifier)                                                        \
  int name(char *buffer, size_t size, const char *format, type value) {                            \
    int length = strlen(format);                                                                   \
    char full[length + sizeof modifier];                                                           \
    snprintf(full, sizeof full, "%.*s" modifier "%c", length - 1, format, format[length - 1]);     \
    return snprintf(buffer, size, full, value);                                                    \
  }

FLOAT_PRINTER(strfromf, float, "")
FLOAT_PRINTER(strfromd, double, "")
FLOAT_PRINTER(strfroml, long double, "L")

void arc4random_buf(void *buffer, size_t size) {
  if (getrandom(buffer, size, 0) != (ssize_t)size)
    abort();
}

uint32_t arc4random(void) {
  uint32_t value;
  arc4random_buf(&value, sizeof value);
  return value;
}

uint32_t arc4random_uniform(uint32_t bound) { return (uint64_t)arc4random() * bound >> 32; }

/* What strict ISO C modes make of signal. */
sighandler_t __sysv_signal(int number, sighandler_t handler) {
  struct sigaction old, action = {.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_NODEFER};
  return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

ALIAS(sysv_signal, __sysv_signal);

cpu_set_t *__sched_cpualloc(size_t count) { return malloc(CPU_ALLOC_SIZE(count)); }
void __sched_cpufree(cpu_set_t *set) { free(set); }

unsigned gnu_dev_major(dev_t device) { return (device >> 8 & 0xfff) | (device >> 32 & ~0xfffU); }
unsigned gnu_dev_minor(dev_t device) { return (device & 0xff) | (device >> 12 & ~0xffU); }

dev_t gnu_dev_makedev(unsigned major, unsigned minor) {
  return (minor & 0xff) | (major & 0xfff) << 8 | (dev_t)(minor & ~0xffU) << 12 |
         (dev_t)(major & ~0xfffU) << 32;
}
