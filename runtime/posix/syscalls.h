/* Every system call that the model knows, declared once.
 *
 * CALL(name, count, types...) is the function __klee_sys_name, which takes the call's first
 * `count` arguments; ANSWER(name, result) is a call that always gives the same result. The C
 * library includes this too, so it names no header.
 *
 * Define a new call in the file of its topic. It returns what the kernel would, so an error is a
 * negative number. It then serves the C library on both architectures. For a program that makes
 * the call by its i386 number, also name it in SAME_ARGUMENTS of musl/i386/syscall_numbers.c.
 * support.h has the ways to compute without forking, and engine.h the questions for the host.
 * The best test of a call is a program that passes both natively and in the engine. */
#ifndef KLEE_POSIX_SYSCALLS_H
#define KLEE_POSIX_SYSCALLS_H

struct epoll_event;
struct iovec;
struct itimerspec;
struct itimerval;
struct kernel_sigaction;
struct msghdr;
struct pollfd;
struct rlimit;
struct rusage;
struct stat;
struct statfs;
struct statx;
struct sysinfo;
struct timespec;
struct timeval;
struct tms;
struct utsname;

/* Has bit n - 1 for signal n. */
typedef unsigned long long SignalSet;

/* The ids that a program has in klee-replay's sandbox. */
enum { KLEE_PARENT_ID = 1, KLEE_PROCESS_ID = 2 };

/* The result of a call that needs privileges. */
long __klee_refuse(void);
#define KLEE_EPERM __klee_refuse()

#define KLEE_SYSCALLS(CALL, ANSWER)                                                                \
  /* descriptors.c */                                                                              \
  CALL(close, 1, int)                                                                              \
  CALL(close_range, 3, unsigned, unsigned, unsigned)                                               \
  CALL(dup, 1, int)                                                                                \
  CALL(dup2, 2, int, int)                                                                          \
  CALL(dup3, 3, int, int, int)                                                                     \
  CALL(fcntl, 3, int, int, long)                                                                   \
  /* lock.c */                                                                                     \
  CALL(flock, 2, int, int)                                                                         \
  /* transfer.c */                                                                                 \
  CALL(read, 3, int, void *, unsigned long)                                                        \
  CALL(write, 3, int, const void *, unsigned long)                                                 \
  CALL(readv, 3, int, const struct iovec *, int)                                                   \
  CALL(writev, 3, int, const struct iovec *, int)                                                  \
  CALL(pread64, 4, int, void *, unsigned long, long)                                               \
  CALL(pwrite64, 4, int, const void *, unsigned long, long)                                        \
  CALL(preadv, 4, int, const struct iovec *, int, long)                                            \
  CALL(pwritev, 4, int, const struct iovec *, int, long)                                           \
  CALL(lseek, 3, int, long, int)                                                                   \
  /* copy.c */                                                                                     \
  CALL(sendfile, 4, int, int, long *, unsigned long)                                               \
  CALL(copy_file_range, 6, int, long *, int, long *, unsigned long, unsigned)                      \
  /* terminal.c */                                                                                 \
  CALL(ioctl, 3, int, unsigned, void *)                                                            \
  /* open.c */                                                                                     \
  CALL(open, 3, const char *, int, unsigned)                                                       \
  CALL(openat, 4, int, const char *, int, unsigned)                                                \
  CALL(creat, 2, const char *, unsigned)                                                           \
  CALL(memfd_create, 2, const char *, unsigned)                                                    \
  CALL(umask, 1, unsigned)                                                                         \
  /* resize.c */                                                                                   \
  CALL(truncate, 2, const char *, long)                                                            \
  CALL(ftruncate, 2, int, long)                                                                    \
  CALL(fallocate, 4, int, int, long, long)                                                         \
  CALL(fsync, 1, int)                                                                              \
  CALL(fdatasync, 1, int)                                                                          \
  CALL(syncfs, 1, int)                                                                             \
  CALL(fadvise64, 4, int, long, long, int)                                                         \
  /* status.c */                                                                                   \
  CALL(stat, 2, const char *, struct stat *)                                                       \
  CALL(lstat, 2, const char *, struct stat *)                                                      \
  CALL(fstat, 2, int, struct stat *)                                                               \
  CALL(newfstatat, 4, int, const char *, struct stat *, int)                                       \
  CALL(statx, 5, int, const char *, int, unsigned, struct statx *)                                 \
  CALL(statfs, 2, const char *, struct statfs *)                                                   \
  CALL(fstatfs, 2, int, struct statfs *)                                                           \
  CALL(access, 2, const char *, int)                                                               \
  CALL(faccessat, 3, int, const char *, int)                                                       \
  CALL(faccessat2, 4, int, const char *, int, int)                                                 \
  CALL(readlink, 3, const char *, char *, long)                                                    \
  CALL(readlinkat, 4, int, const char *, char *, long)                                             \
  /* attributes.c */                                                                               \
  CALL(chmod, 2, const char *, unsigned)                                                           \
  CALL(fchmod, 2, int, unsigned)                                                                   \
  CALL(fchmodat, 3, int, const char *, unsigned)                                                   \
  CALL(chown, 3, const char *, unsigned, unsigned)                                                 \
  CALL(lchown, 3, const char *, unsigned, unsigned)                                                \
  CALL(fchown, 3, int, unsigned, unsigned)                                                         \
  CALL(fchownat, 5, int, const char *, unsigned, unsigned, int)                                    \
  CALL(utimensat, 4, int, const char *, const struct timespec *, int)                              \
  CALL(futimesat, 3, int, const char *, const struct timeval *)                                    \
  CALL(utimes, 2, const char *, const struct timeval *)                                            \
  /* names.c */                                                                                    \
  CALL(mkdir, 2, const char *, unsigned)                                                           \
  CALL(mkdirat, 3, int, const char *, unsigned)                                                    \
  CALL(mknod, 2, const char *, unsigned)                                                           \
  CALL(mknodat, 3, int, const char *, unsigned)                                                    \
  CALL(symlink, 2, const char *, const char *)                                                     \
  CALL(symlinkat, 3, const char *, int, const char *)                                              \
  CALL(link, 2, const char *, const char *)                                                        \
  CALL(linkat, 5, int, const char *, int, const char *, int)                                       \
  CALL(unlink, 1, const char *)                                                                    \
  CALL(unlinkat, 3, int, const char *, int)                                                        \
  CALL(rmdir, 1, const char *)                                                                     \
  CALL(rename, 2, const char *, const char *)                                                      \
  CALL(renameat, 4, int, const char *, int, const char *)                                          \
  CALL(renameat2, 5, int, const char *, int, const char *, unsigned)                               \
  /* directory.c */                                                                                \
  CALL(getdents64, 3, int, void *, unsigned)                                                       \
  CALL(getcwd, 2, char *, unsigned long)                                                           \
  CALL(chdir, 1, const char *)                                                                     \
  CALL(fchdir, 1, int)                                                                             \
  CALL(chroot, 1, const char *)                                                                    \
  /* pipe.c */                                                                                     \
  CALL(pipe, 1, int *)                                                                             \
  CALL(pipe2, 2, int *, int)                                                                       \
  /* poll.c */                                                                                     \
  CALL(poll, 3, struct pollfd *, unsigned long, int)                                               \
  CALL(ppoll, 4, struct pollfd *, unsigned long, const struct timespec *, const SignalSet *)       \
  CALL(select, 5, int, unsigned long *, unsigned long *, unsigned long *, struct timeval *)        \
  CALL(pselect6, 6, int, unsigned long *, unsigned long *, unsigned long *,                        \
       const struct timespec *, const SignalSet *const *)                                          \
  /* epoll.c */                                                                                    \
  CALL(epoll_create1, 1, int)                                                                      \
  CALL(epoll_ctl, 4, int, int, int, struct epoll_event *)                                          \
  CALL(epoll_pwait, 5, int, struct epoll_event *, int, int, const SignalSet *)                     \
  /* mapping.c */                                                                                  \
  CALL(mmap, 6, char *, unsigned long, int, int, int, long)                                        \
  CALL(munmap, 2, char *, unsigned long)                                                           \
  CALL(mremap, 5, char *, unsigned long, unsigned long, int, char *)                               \
  CALL(mprotect, 3, char *, unsigned long, int)                                                    \
  CALL(msync, 3, char *, unsigned long, int)                                                       \
  CALL(madvise, 3, char *, unsigned long, int)                                                     \
  ANSWER(mlock, 0) ANSWER(munlock, 0) ANSWER(mlockall, 0) ANSWER(munlockall, 0)                    \
  /* break.c */                                                                                    \
  CALL(brk, 1, char *)                                                                             \
  /* signal.c */                                                                                   \
  CALL(rt_sigaction, 3, int, const struct kernel_sigaction *, struct kernel_sigaction *)           \
  CALL(rt_sigprocmask, 3, int, const SignalSet *, SignalSet *)                                     \
  CALL(rt_sigpending, 1, SignalSet *)                                                              \
  CALL(rt_sigsuspend, 1, const SignalSet *)                                                        \
  CALL(rt_sigtimedwait, 3, const SignalSet *, void *, const struct timespec *)                     \
  CALL(sigaltstack, 2, const void *, void *)                                                       \
  CALL(rt_sigqueueinfo, 3, int, int, const void *)                                                 \
  CALL(kill, 2, int, int)                                                                          \
  CALL(tkill, 2, int, int)                                                                         \
  CALL(tgkill, 3, int, int, int)                                                                   \
  /* timer.c */                                                                                    \
  CALL(alarm, 1, unsigned)                                                                         \
  CALL(setitimer, 3, int, const struct itimerval *, struct itimerval *)                            \
  CALL(getitimer, 2, int, struct itimerval *)                                                      \
  CALL(timer_create, 3, int, const void *, int *) CALL(timer_delete, 1, int)                       \
  CALL(timer_settime, 4, int, int, const struct itimerspec *, struct itimerspec *)                 \
  CALL(timer_gettime, 2, int, struct itimerspec *)                                                 \
  /* clock.c */                                                                                    \
  CALL(clock_gettime, 2, int, struct timespec *)                                                   \
  CALL(clock_getres, 2, int, struct timespec *)                                                    \
  CALL(gettimeofday, 1, struct timeval *)                                                          \
  CALL(time, 1, long *)                                                                            \
  CALL(times, 1, struct tms *)                                                                     \
  CALL(getrusage, 2, int, struct rusage *)                                                         \
  CALL(nanosleep, 2, const struct timespec *, struct timespec *)                                   \
  CALL(clock_nanosleep, 4, int, int, const struct timespec *, struct timespec *)                   \
  CALL(pause, 0, void)                                                                             \
  CALL(futex, 4, const int *, int, int, const struct timespec *)                                   \
  /* socket.c */                                                                                   \
  CALL(socket, 3, int, int, int)                                                                   \
  CALL(socketpair, 4, int, int, int, int *)                                                        \
  CALL(bind, 3, int, const void *, unsigned)                                                       \
  CALL(listen, 1, int)                                                                             \
  CALL(accept, 3, int, void *, unsigned *)                                                         \
  CALL(accept4, 4, int, void *, unsigned *, int)                                                   \
  CALL(connect, 3, int, const void *, unsigned)                                                    \
  CALL(getsockname, 3, int, void *, unsigned *)                                                    \
  CALL(getpeername, 3, int, void *, unsigned *)                                                    \
  CALL(setsockopt, 5, int, int, int, const void *, unsigned)                                       \
  CALL(getsockopt, 5, int, int, int, void *, unsigned *)                                           \
  /* socket_transfer.c */                                                                          \
  CALL(sendto, 6, int, const void *, unsigned long, int, const void *, unsigned)                   \
  CALL(recvfrom, 6, int, void *, unsigned long, int, void *, unsigned *)                           \
  CALL(sendmsg, 3, int, const struct msghdr *, int)                                                \
  CALL(recvmsg, 3, int, struct msghdr *, int)                                                      \
  CALL(shutdown, 2, int, int)                                                                      \
  /* identity.c */                                                                                 \
  CALL(getuid, 0, void) CALL(geteuid, 0, void) CALL(getgid, 0, void) CALL(getegid, 0, void)        \
  CALL(getresuid, 3, unsigned *, unsigned *, unsigned *)                                           \
  CALL(getresgid, 3, unsigned *, unsigned *, unsigned *)                                           \
  CALL(getgroups, 2, int, unsigned *)                                                              \
  CALL(setuid, 1, unsigned) CALL(setgid, 1, unsigned)                                              \
  CALL(setreuid, 2, unsigned, unsigned) CALL(setregid, 2, unsigned, unsigned)                      \
  CALL(setresuid, 3, unsigned, unsigned, unsigned)                                                 \
  CALL(setresgid, 3, unsigned, unsigned, unsigned)                                                 \
  /* process.c */                                                                                  \
  CALL(exit, 1, int) CALL(exit_group, 1, int)                                                      \
  CALL(getpgid, 1, int) CALL(getsid, 1, int) CALL(setpgid, 2, int, int)                            \
  CALL(prlimit64, 4, int, unsigned, const struct rlimit *, struct rlimit *)                        \
  CALL(getrlimit, 2, unsigned, struct rlimit *)                                                    \
  CALL(setrlimit, 2, unsigned, const struct rlimit *)                                              \
  CALL(getpriority, 0, void) CALL(setpriority, 3, int, int, int)                                   \
  CALL(sched_getaffinity, 3, int, unsigned, unsigned long *)                                       \
  CALL(uname, 1, struct utsname *)                                                                 \
  CALL(sysinfo, 1, struct sysinfo *)                                                               \
  CALL(getpid, 0, void) CALL(gettid, 0, void) CALL(getppid, 0, void)                               \
  ANSWER(set_tid_address, KLEE_PROCESS_ID)                                                         \
  CALL(getpgrp, 0, void) CALL(setsid, 0, void)                                                     \
  ANSWER(sched_yield, 0) ANSWER(sync, 0) ANSWER(set_robust_list, 0)                                \
  /* execute.c */                                                                                  \
  CALL(execve, 3, const char *, char *const *, char *const *)                                      \
  /* fork.c and wait.c */                                                                          \
  CALL(fork, 0, void) CALL(vfork, 0, void)                                                         \
  CALL(wait4, 4, int, int *, int, struct rusage *)                                                 \
  CALL(waitid, 5, int, int, void *, int, struct rusage *)                                          \
  /* device.c */                                                                                   \
  CALL(getrandom, 3, void *, unsigned long, unsigned)                                              \
  /* The process has no privileges, even as root. */                                               \
  ANSWER(mount, KLEE_EPERM) ANSWER(umount2, KLEE_EPERM) ANSWER(swapon, KLEE_EPERM)                 \
  ANSWER(swapoff, KLEE_EPERM) ANSWER(reboot, KLEE_EPERM) ANSWER(setgroups, KLEE_EPERM)             \
  ANSWER(sethostname, KLEE_EPERM) ANSWER(setdomainname, KLEE_EPERM)                                \
  ANSWER(clock_settime, KLEE_EPERM) ANSWER(settimeofday, KLEE_EPERM)                               \
  /* xattr.c */                                                                                    \
  CALL(getxattr, 1, const char *) CALL(lgetxattr, 1, const char *)                                 \
  CALL(fgetxattr, 1, int)                                                                          \
  CALL(setxattr, 1, const char *) CALL(lsetxattr, 1, const char *)                                 \
  CALL(fsetxattr, 1, int)                                                                          \
  CALL(listxattr, 1, const char *) CALL(llistxattr, 1, const char *)                               \
  CALL(flistxattr, 1, int)                                                                         \
  CALL(removexattr, 1, const char *) CALL(lremovexattr, 1, const char *)                           \
  CALL(fremovexattr, 1, int)

#define KLEE_DECLARE(name, count, ...) long __klee_sys_##name(__VA_ARGS__);
#define KLEE_SKIP(name, result)
KLEE_SYSCALLS(KLEE_DECLARE, KLEE_SKIP)
#undef KLEE_DECLARE
#undef KLEE_SKIP

#endif
