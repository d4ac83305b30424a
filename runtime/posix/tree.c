/* Directories' entries, and the copying of the host's into them. */
#include "tree.h"

#include "host.h"

struct Node *changed_directory;

/* Host files with several names, which must stay one file. */
static struct Entry *linked_host_files KERNEL(linked_host_files);

static struct Node *find_linked(const struct stat *status) {
  for (struct Entry *known = linked_host_files; known; known = known->next)
    if (known->node->status.st_ino == status->st_ino &&
        known->node->status.st_dev == status->st_dev)
      return known->node;
  return NULL;
}

static void remember_linked(struct Node *node) {
  struct Entry *known = keep(sizeof *known);
  *known = (struct Entry){.node = node, .next = linked_host_files};
  linked_host_files = known;
}

/* Moves `text` past `prefix`, if it starts with that. */
static bool skip(const char **text, const char *prefix) {
  while (*prefix && **text == *prefix)
    ++*text, prefix++;
  return !*prefix;
}

/* Whether the host's file would tell the program about the engine in place of itself. */
static bool describes_engine(struct Name path) {
  static const char *const files[] = {"cmdline", "comm",  "environ", "maps",
                                      "stat",    "statm", "status",  "task"};
  for (size_t index = 0; index < COUNT_OF(files); index++) {
    const char *letter = path.text;
    if (skip(&letter, "/proc/self/") && skip(&letter, files[index]) && !*letter)
      return true;
  }
  return false;
}

static struct Node *copy_host_node(struct Name path) {
  /* Taken as a directory, so that /proc/self/fd can be told from the host's other directories. */
  bool is_own_process = same_name(path, LITERAL_NAME("/proc/self"));
  struct stat status;
  if (host_status(is_own_process ? "/proc/self/" : path.text, &status) < 0)
    return NULL;
  if (describes_engine(path))
    __klee_unmodelled("the files of /proc/self, which describe the engine");
  bool has_other_names = S_ISREG(status.st_mode) && status.st_nlink > 1;
  if (has_other_names && find_linked(&status))
    return find_linked(&status);

  struct Node *node = keep(sizeof *node);
  node->status = status;
  node->host_path = path;
  node->contents_on_host = true;
  node->operations = S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)
                         ? &regular_operations
                         : device_operations(&status);
  if (S_ISDIR(status.st_mode))
    node->directory = keep(sizeof *node->directory);
  if (S_ISLNK(status.st_mode)) {
    char target[LONGEST_PATH];
    long length = __klee_host_link(path.text, target, sizeof target);
    if (length < 0 || length > LONGEST_PATH)
      return NULL;
    node->target = keep_name((struct Name){target, length, false});
  }
  if (has_other_names)
    remember_linked(node);
  return node;
}

static struct Entry *append_entry(struct Node *directory, struct Name name, struct Node *node) {
  struct Directory *entries = directory->directory;
  struct Entry *entry = keep(sizeof *entry);
  entry->name = keep_name(name);
  entry->node = node;
  *(entries->last ? &entries->last->next : &entries->first) = entry;
  entries->last = entry;
  if (node->directory)
    node->directory->parent = directory;
  return entry;
}

static struct Entry *copy_host_entry(struct Node *directory, struct Name name) {
  struct Name prefix = directory == root_directory() ? LITERAL_NAME("") : directory->host_path;
  struct Node *node = copy_host_node(join_names(prefix, '/', name));
  if (!node)
    return NULL;
  struct Entry *entry = append_entry(directory, name, node);
  entry->is_from_host = true;
  return entry;
}

void add_entry(struct Node *directory, struct Name name, struct Node *node) {
  append_entry(directory, name, node);
  node->status.st_nlink++;
  mark_modified(directory);
}

void settle_link(struct Entry *entry) {
  struct Node *file = entry->node;
  if (!file || !file->is_behind_link)
    return;
  const struct Entry *original = symbolic_entries;
  while (original->node != file)
    original = original->next;
  file->is_behind_link = false;
  file->status.st_mode = S_IFREG | (file->status.st_mode & 07777);

  struct Node *link = entry->node = new_node(S_IFLNK | 0777, &regular_operations);
  link->target = join_names(original->name, '.', LITERAL_NAME("lnk"));
  link->status.st_dev = file->status.st_dev;
  link->status.st_ino = inode_of_link(file);
  link->status.st_nlink = 1;
  link->status.st_size = link->target.extent;
  append_entry(start_directory(), link->target, file);
}

static bool lists_descriptors(const struct Node *directory) {
  return directory->host_path.text &&
         same_name(directory->host_path, LITERAL_NAME("/proc/self/fd"));
}

/* /dev/stdin and /dev/fd lead here, and must mean the program's descriptors, not the engine's. */
static struct Entry *descriptor_entry(struct Name name) {
  int descriptor = 0;
  for (size_t index = 0; index < name.extent; index++) {
    if (name.text[index] < '0' || name.text[index] > '9' || descriptor > INT_MAX / 100)
      return NULL;
    descriptor = 10 * descriptor + name.text[index] - '0';
  }
  struct File *file = file_or_path_of(descriptor);
  if (!file)
    return NULL;
  struct Entry *entry = keep(sizeof *entry);
  entry->node = file->node;
  return entry;
}

struct Entry *find_entry(struct Node *directory, struct Name name) {
  if (lists_descriptors(directory))
    return descriptor_entry(name);
  bool may_be_on_host =
      directory->host_path.text && !directory->directory->is_listed && !name.is_symbolic;
  for (struct Entry *entry = directory->directory->first; entry; entry = entry->next) {
    if (!entry->node) {
      if (may_be_on_host && !entry->name.is_symbolic && same_name(entry->name, name))
        may_be_on_host = false;
    } else if (!(name.is_symbolic && entry->is_from_host) && same_name(entry->name, name)) {
      return entry;
    }
  }
  return may_be_on_host ? copy_host_entry(directory, name) : NULL;
}

static bool is_among(const struct Entry *entry, const struct Entry *last, struct Name name) {
  for (; last; entry = entry->next) {
    if (!entry->name.is_symbolic && same_name(entry->name, name))
      return true;
    if (entry == last)
      break;
  }
  return false;
}

long list_directory(struct Node *directory) {
  struct Directory *entries = directory->directory;
  if (!directory->host_path.text || entries->is_listed || lists_descriptors(directory))
    return 0;
  char *names = NULL;
  long size = 0;
  for (long room = -1; size > room;) {
    room = size;
    names = keep(room + 1);
    size = __klee_host_list(directory->host_path.text, names, room);
    TRY(size);
  }
  const struct Entry *last_known = entries->last;
  for (const char *next = names; next < names + size;) {
    struct Name name = name_of(next);
    if (!is_among(entries->first, last_known, name))
      copy_host_entry(directory, name);
    next += name.extent + 1;
  }
  entries->is_listed = true;
  return 0;
}

struct Node *root_directory(void) {
  static struct Node *root KERNEL(root);
  if (!root) {
    root = copy_host_node(LITERAL_NAME("/"));
    root->directory->parent = root;
  }
  return root;
}

/* The deepest directory that still exists on the way to the engine's working directory. */
static struct Node *find_host_directory(void) {
  char path[LONGEST_PATH];
  long length = __klee_host_directory(path, sizeof path);
  struct Node *directory = root_directory();
  for (long start = 1, end; start < length && length <= LONGEST_PATH; start = end + 1) {
    for (end = start; end < length && path[end] != '/';)
      end++;
    struct Entry *entry = find_entry(directory, (struct Name){path + start, end - start, false});
    if (!entry || !entry->node->directory)
      break;
    directory = entry->node;
    /* The program is already past this directory, so absolute names must get through as well. */
    directory->status.st_mode |= is_permitted(directory, X_OK) ? 0 : 0111;
  }
  return directory;
}

struct Node *start_directory(void) {
  static struct Node *start KERNEL(start);
  if (start)
    return start;
  start = find_host_directory();
  /* On replay it is a scratch directory of the user's own. */
  start->status.st_uid = identity()->user;
  start->status.st_mode = (start->status.st_mode | S_IRWXU) & ~S_ISGID;
  for (struct Entry *entry = symbolic_entries; entry; entry = entry->next) {
    entry->node->status.st_dev = start->status.st_dev;
    append_entry(start, entry->name, entry->node);
  }
  return start;
}
