/* Files, open files and descriptors. */
#ifndef KLEE_POSIX_FILE_H
#define KLEE_POSIX_FILE_H

#include "bytes.h"
#include "cuts.h"
#include "name.h"

struct File;
struct Node;

/* What a kind of file does. A kind's code is linked only if the program can make such a file. */
struct Operations {
  long (*read)(struct File *file, void *buffer, size_t count, long offset);
  long (*write)(struct File *file, const void *buffer, size_t count, long offset);
  /* The rest are optional. The size to seek within, or -ESPIPE, which is the default. */
  long (*seekable_size)(struct File *file);
  /* The poll events that hold now. By default a file is always ready. */
  int (*events)(struct File *file);
  /* What FIONREAD gives. By default, the bytes from the position to the end. */
  long (*unread_size)(struct File *file);
  long (*open)(struct File *file);
  void (*close)(struct File *file);
  /* Replaces the node's own status; returns 1 for a terminal. */
  long (*describe)(struct Node *node, struct stat *status);
  /* Whether readv and writev must be one transfer, as a second might block or split a message. */
  bool transfers_whole;
  bool discards_writes;
  /* A device on which every seek succeeds and gives 0. */
  bool has_no_position;
};

/* A file, whatever its names. */
struct Node {
  /* The mode and times of a symbolic file are symbolic; any size may be. */
  struct stat status;
  const struct Operations *operations;
  struct Bytes contents;
  /* The host file that this one started as, if any. */
  struct Name host_path;
  bool contents_on_host;
  /* Set while shared mappings exist: brings them and the contents into step. */
  void (*synchronize)(struct Node *node, bool contents_changed);
  /* How many of those there are, in all processes. */
  int shared_mappings;
  /* For a symbolic link, where it points. */
  struct Name target;
  /* For a symbolic file: whether its name is really a link to it. May be symbolic. */
  bool is_behind_link;
  /* For a symbolic file: how far it has been read, which counts if it is a pipe or a terminal. */
  long stream_offset;
  /* For standard input, if it is a pipe. */
  struct Cuts cuts;
  /* For a symbolic file without --realistic-files. */
  bool ignores_truncation;
  /* How many open files hold its flock, and whether the last to take it did so alone. */
  int lock_holders;
  bool is_lock_exclusive;
  struct Directory *directory;
  /* The state of a pipe or socket. */
  void *endpoint;
};

/* The inode of the link that a symbolic file may be behind. No node has it. */
static inline unsigned long inode_of_link(const struct Node *file) {
  return file->status.st_ino ^ 1ul << 30;
}

/* An open file, shared by the descriptors duplicated from one another. */
struct File {
  struct Node *node;
  int flags;
  long offset;
  int references;
  bool holds_lock;
  /* For a pipe: how many writers had come and gone before this was opened. */
  int earlier_writers;
};

enum { DESCRIPTOR_LIMIT = 1024 };

struct Node *new_node(unsigned mode, const struct Operations *operations) SHARED(new_node);
/* Whether a file with a name differs from the host's. */
extern bool has_changed_files KERNEL(has_changed_files);
void mark_modified(struct Node *node) SHARED(mark_modified);
/* Whether the mode grants all of R_OK, W_OK and X_OK in `wanted`. Does not fork. */
bool is_permitted(const struct Node *node, int wanted) SHARED(is_permitted);
void describe_node(struct Node *node, struct stat *status) SHARED(describe_node);

extern const struct Operations regular_operations SHARED(regular_operations);
extern const struct Operations pipe_operations SHARED(pipe_operations);
extern const struct Operations sink_operations SHARED(sink_operations);
const struct Operations *device_operations(const struct stat *status) SHARED(device_operations);
long resize_regular(struct Node *node, long size) SHARED(resize_regular);

/* Standard input, output and error as the program first finds them. */
extern struct File standard_files[3] KERNEL(standard_files);
/* 0, 1 or 2 for one of the engine's own streams, else -1. */
int host_stream_of(const struct Node *node) SHARED(host_stream_of);

/* The file behind a descriptor, or NULL. A symbolic descriptor forks once per open one. */
struct File *file_or_path_of(int descriptor) SHARED(file_or_path_of);
/* The same, but NULL for O_PATH, which allows no operation on the file itself. */
struct File *file_of(int descriptor) SHARED(file_of);
/* Opens the node on the lowest free descriptor. */
long open_node(struct Node *node, int flags) SHARED(open_node);
/* Opens two nodes, or neither. */
long open_pair(struct Node *const nodes[2], const int flags[2], int descriptors[2])
    SHARED(open_pair);
extern unsigned long descriptor_limit LASTING(descriptor_limit);

static inline bool is_readable(const struct File *file) {
  return ((file->flags & O_ACCMODE) == O_RDONLY) | ((file->flags & O_ACCMODE) == O_RDWR);
}

static inline bool is_writable(const struct File *file) {
  return ((file->flags & O_ACCMODE) == O_WRONLY) | ((file->flags & O_ACCMODE) == O_RDWR);
}

/* One transfer, at `*position`, which it advances. */
long read_file(struct File *file, void *buffer, size_t count, long *position) SHARED(read_file);
long write_file(struct File *file, const void *buffer, size_t count, long *position)
    SHARED(write_file);

/* Checks that all bytes to be written can be read and are initialised. */
void check_output(const struct iovec *parts, int count) SHARED(check_output);
/* Vectors as one block: its size or -errno, a copy to free, and the way back. */
long vector_size(const struct iovec *parts, int count) SHARED(vector_size);
char *gather(const struct iovec *parts, int count, size_t size) SHARED(gather);
void scatter(const struct iovec *parts, int count, const char *bytes, size_t size) SHARED(scatter);

#endif
