//! System calls by what they can change, under their names on x86-64 and i386.

/// The system calls that only read, or change the process itself, its children or a descriptor that
/// it has.
pub const HARMLESS: &str = "
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek _llseek close
    close_range dup dup2 dup3 pipe pipe2 fcntl fcntl64 flock fsync fdatasync sync_file_range
    ftruncate ftruncate64 fallocate sendfile sendfile64 splice tee vmsplice copy_file_range
    fadvise64 fadvise64_64 readahead memfd_create

    stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx statfs statfs64 fstatfs
    fstatfs64 access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir
    fchdir umask getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr

    brk mmap mmap2 munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall
    munlockall membarrier mbind get_mempolicy set_mempolicy pkey_alloc pkey_free pkey_mprotect

    poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_create epoll_create1
    epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 signalfd signalfd4
    inotify_init inotify_init1 inotify_add_watch inotify_rm_watch

    sendto sendmsg sendmmsg send recvfrom recvmsg recvmmsg recv shutdown getsockname getpeername
    getsockopt setsockopt

    time gettimeofday clock_gettime clock_gettime64 clock_getres clock_getres_time64 nanosleep
    clock_nanosleep clock_nanosleep_time64 alarm getitimer setitimer times timer_create
    timer_delete timer_gettime timer_settime timer_getoverrun timerfd_create timerfd_gettime
    timerfd_settime

    sigaction rt_sigaction sigprocmask rt_sigprocmask sigreturn rt_sigreturn rt_sigpending
    rt_sigsuspend rt_sigtimedwait sigaltstack pause restart_syscall tkill tgkill

    fork vfork clone clone3 execve execveat exit exit_group wait4 waitid waitpid futex
    futex_time64 futex_waitv set_robust_list get_robust_list set_tid_address rseq arch_prctl
    set_thread_area get_thread_area prctl personality setsid setpgid setrlimit sched_yield
    sched_setaffinity

    getpid getppid gettid getsid getpgid getpgrp getuid getuid32 geteuid geteuid32 getgid
    getgid32 getegid getegid32 getresuid getresuid32 getresgid getresgid32 getgroups getgroups32
    setuid setuid32 setgid setgid32 setreuid setreuid32 setregid setregid32 setresuid setresuid32
    setresgid setresgid32 setgroups setgroups32 capget getrlimit ugetrlimit getrusage getpriority
    getcpu getrandom uname sysinfo sched_getaffinity sched_getparam sched_getscheduler
    sched_getattr sched_get_priority_max sched_get_priority_min sched_rr_get_interval";

/// The system calls that every version of Landlock governs. LeakSanitizer needs `ptrace`.
pub const GOVERNED_BY_LANDLOCK: &str = "
    creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink
    symlinkat mknod mknodat ptrace";

/// The calls that open a file, each with the position of its flags.
pub const OPENING: [(&str, u32); 2] = [("open", 1), ("openat", 2)];

/// The requests of `ioctl` that are about a terminal or a descriptor.
pub fn harmless_requests() -> impl Iterator<Item = u64> {
    // These requests type into a terminal, or take over the console.
    let harmful = [
        libc::TIOCSTI,
        libc::TIOCLINUX,
        libc::TIOCCONS,
        libc::TIOCVHANGUP,
    ];
    (libc::TCGETS..=libc::FIOASYNC)
        .filter(move |request| !harmful.contains(request))
        .chain([libc::TCGETS2, libc::TIOCGPTN, libc::TIOCSPTLCK])
}
