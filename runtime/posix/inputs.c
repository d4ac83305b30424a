/* Makes the symbolic objects, with the names and sizes that KLEE gives them.
 *
 * crates/support/src/posix reads the same objects back for replay, and must agree with this. */
#include "inputs.h"

#include "clock.h"
#include "host.h"
#include "socket.h"
#include "tree.h"

enum { STDOUT_BYTES = 1024 };
enum Role { NAMED_FILE, STANDARD_INPUT, STANDARD_OUTPUT };

struct Entry *symbolic_entries;
struct SymbolicPeers symbolic_peers;

static void *new_object(const char *name, size_t size) {
  void *object = malloc(size);
  klee_make_symbolic(object, size, name);
  return object;
}

/* The prefix and at least two digits. */
static const char *numbered(const char *prefix, int number) {
  size_t length = name_of(prefix).extent, digits = 2;
  for (int rest = number / 100; rest; rest /= 10)
    digits++;
  char *name = memcpy(keep(length + digits + 1), prefix, length);
  for (; digits; number /= 10)
    name[length + --digits] = '0' + number % 10;
  return name;
}

char *new_symbolic_string(const char *prefix, int number, size_t length) {
  char *text = new_object(numbered(prefix, number), length + 1);
  klee_mark_global(text);
  for (size_t index = 0; index < length; index++)
    klee_posix_prefer_cex(text, (text[index] >= ' ') & (text[index] <= '~'));
  text[length] = 0;
  __klee_end_at_terminator(text);
  return text;
}

/* Any 16 bits stand for a mode that replay can give a file, so nothing needs to be assumed. */
static unsigned replayable_mode(unsigned short stored, enum Role role) {
  unsigned type = stored & S_IFMT;
  bool is_kept =
      ((type == S_IFDIR) & (role != STANDARD_OUTPUT)) | ((type == S_IFSOCK) & (role == NAMED_FILE));
  unsigned mode = choose(is_kept, stored, S_IFREG | (stored & 07777));
  mode = choose(type == S_IFIFO, S_IFIFO | 0600, mode);
  mode = choose(type == S_IFCHR, S_IFCHR | 0620, mode);
  return choose(stored == 0, S_IFREG | 0644, mode);
}

static struct timespec replayable_time(struct HostTime stored) {
  return (struct timespec){stored.seconds & INT_MAX, 0};
}

/* Of the symbolic status, the program sees only what replay can reproduce. */
static struct Node *new_symbolic_file(struct Name name, size_t size, enum Role role) {
  char *data = new_object(name.text, size);
  struct HostStatus *stored =
      new_object(join_names(name, '_', LITERAL_NAME("stat")).text, sizeof *stored);
  unsigned short mode = stored->mode;
  /* KLEE takes these bits literally, and refuses an inode of zero. */
  klee_prefer_cex(stored, (mode & S_IFMT) == S_IFREG);
  klee_prefer_cex(stored, (mode & 07777) == 0644);
  klee_prefer_cex(stored, (unsigned char)stored->inode == 1);

  bool is_realistic = __klee_has_realistic_files();
  struct Node *node = new_node(is_realistic ? replayable_mode(mode, role) : mode,
                               role == STANDARD_OUTPUT ? &sink_operations : &regular_operations);
  node->contents = (struct Bytes){data, size};
  node->ignores_truncation = !is_realistic;
  node->status.st_size = size;
  node->status.st_nlink = 1;
  node->status.st_atim = replayable_time(stored->accessed);
  node->status.st_mtim = replayable_time(stored->modified);
  if (role == NAMED_FILE) {
    node->is_behind_link = S_ISLNK(mode);
    node->directory = keep(sizeof *node->directory);
  }
  free(stored);
  return node;
}

void add_symbolic_files(int count, size_t size) {
  struct Entry **link = &symbolic_entries;
  for (char letter = 'A'; letter < 'A' + count; letter++) {
    struct Entry *entry = *link = keep(sizeof *entry);
    entry->name = keep_name((struct Name){&letter, 1, false});
    entry->node =
        new_symbolic_file(join_names(entry->name, '_', LITERAL_NAME("data")), size, NAMED_FILE);
    link = &entry->next;
  }
}

void make_stdin_symbolic(size_t size) {
  standard_files[0].node = new_symbolic_file(LITERAL_NAME("stdin"), size, STANDARD_INPUT);
}

void make_stdout_symbolic(void) {
  standard_files[1].node = new_symbolic_file(LITERAL_NAME("stdout"), STDOUT_BYTES, STANDARD_OUTPUT);
}

void make_failures_symbolic(int budget) {
  static const char *const names[FALLIBLE_COUNT] = {"read_fail", "write_fail", "close_fail",
                                                    "ftruncate_fail", "getcwd_fail"};
  failures.budget = budget;
  for (int call = 0; call < FALLIBLE_COUNT; call++)
    failures.failing_call[call] = new_object(names[call], sizeof(int));
}

void add_symbolic_peers(int count, size_t size) {
  symbolic_peers = (struct SymbolicPeers){keep(count * sizeof(char *)), count, 0, size};
  for (int peer = 0; peer < count; peer++)
    symbolic_peers.messages[peer] = new_object(numbered("socket", peer), size);
}

void make_clock_symbolic(int readings) {
  symbolic_clock.readings = new_object("clock", readings * sizeof(struct Reading));
  symbolic_clock.count = readings;
}

void make_random_bytes_symbolic(size_t size) {
  symbolic_random = (struct SymbolicRandom){new_object("random", size), size, 0};
}

static void shorten(struct Node *file, unsigned length) {
  file->status.st_size = smaller(length, file->status.st_size);
}

void make_lengths_symbolic(bool of_files, bool of_stdin, bool of_peers) {
  int count = of_stdin + (of_peers ? symbolic_peers.count : 0);
  for (struct Entry *entry = symbolic_entries; of_files && entry; entry = entry->next)
    count++;
  const unsigned *length = new_object("lengths", count * sizeof *length);
  for (struct Entry *entry = symbolic_entries; of_files && entry; entry = entry->next) {
    shorten(entry->node, *length++);
    /* A file that grows has zeros there. */
    clear_bytes_from(&entry->node->contents, entry->node->status.st_size);
  }
  if (of_stdin)
    shorten(standard_files[0].node, *length++);
  if (of_peers)
    symbolic_peers.lengths = length;
}

void make_cuts_symbolic(int count, bool of_stdin) {
  __klee_leave_unchecked("calls that do not wait, between the pieces of a stream");
  const unsigned *offsets =
      new_object("cuts", (of_stdin + symbolic_peers.count) * count * sizeof *offsets);
  if (of_stdin)
    standard_files[0].node->cuts = (struct Cuts){offsets, count};
  symbolic_peers.cuts = (struct Cuts){offsets + of_stdin * count, count};
}
