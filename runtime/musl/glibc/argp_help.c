/* The texts of argp's usage and help.
 *
 * The words and their order are glibc's. Its spacing also depends on where its buffer happens to
 * fill, which is not followed. */
#include "verdict.h"
#include <argp.h>
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The program may define it. */
#pragma weak argp_program_bug_address

enum { SHORT_COLUMN = 2, LONG_COLUMN = 6, USAGE_COLUMN = 12, DOC_COLUMN = 29, RIGHT_MARGIN = 79 };

struct page {
  FILE *stream;
  int column;
  bool has_text;
};

/* An option with its aliases, or a header. */
struct entry {
  const struct argp_option *first, *end;
  int group;
};

/* What a tree of parsers has to say. */
struct contents {
  /* Null while they are only counted. */
  struct entry *entries;
  int count;
  const char *arguments, *doc;
};

#define EACH_NAME(option, entry)                                                                   \
  for (const struct argp_option *option = (entry)->first; option < (entry)->end; option++)         \
    if (!(option->flags & OPTION_HIDDEN))

static void leave_out(void) {
  __klee_leave_out("argp's help with filters, OPTION_DOC, ARGP_HELP_FMT, an option defined twice, "
                   "or children that have texts or groups");
}

static bool is_end(const struct argp_option *option) {
  return !option || !(option->name || option->key || option->doc || option->group);
}

static bool is_short(const struct argp_option *option) {
  return option->key > 0 && option->key <= UCHAR_MAX && isprint(option->key);
}

static int letter_of(const struct entry *entry) {
  EACH_NAME(option, entry) if (is_short(option)) return option->key;
  return 0;
}

static const char *name_of(const struct entry *entry) {
  EACH_NAME(option, entry) if (option->name) return option->name;
  return "";
}

static bool precedes(const struct entry *one, const struct entry *other) {
  /* Negative groups come last. */
  if (one->group != other->group)
    return (unsigned)one->group < (unsigned)other->group;
  int letter = letter_of(one), other_letter = letter_of(other);
  int initial = letter ?: *name_of(one), other_initial = other_letter ?: *name_of(other);
  /* A small letter comes just before its capital. */
  int order = tolower(initial) - tolower(other_initial) ?: other_initial - initial;
  if (order)
    return order < 0;
  return letter || other_letter ? !letter : strcasecmp(name_of(one), name_of(other)) < 0;
}

static void add_entry(struct contents *contents, struct entry entry) {
  int place = contents->count++;
  if (!contents->entries)
    return;
  for (const struct entry *old = contents->entries; old < contents->entries + place; old++)
    for (const struct argp_option *option = old->first; option < old->end; option++)
      EACH_NAME(added, &entry) if (is_short(added) && added->key == option->key) leave_out();
  for (; place && precedes(&entry, &contents->entries[place - 1]); place--)
    contents->entries[place] = contents->entries[place - 1];
  contents->entries[place] = entry;
}

static void gather(struct contents *contents, const struct argp *argp) {
  if (argp->help_filter || (argp->args_doc && contents->arguments) || (argp->doc && contents->doc))
    leave_out();
  contents->arguments = contents->arguments ?: argp->args_doc;
  contents->doc = contents->doc ?: argp->doc;
  int group = 0;
  for (const struct argp_option *first = argp->options, *end; !is_end(first); first = end) {
    for (end = first + 1; !is_end(end) && end->flags & OPTION_ALIAS;)
      end++;
    if (first->flags & OPTION_DOC)
      leave_out();
    group = first->group ?: group + (!first->name && !first->key);
    add_entry(contents, (struct entry){first, end, group});
  }
  for (const struct argp_child *child = argp->children; child && child->argp; child++) {
    if (child->header || child->group)
      leave_out();
    gather(contents, child->argp);
  }
}

static void put(struct page *page, const char *text) {
  fputs(text, page->stream);
  page->column += strlen(text);
}

static void end_line(struct page *page) {
  fputc('\n', page->stream);
  page->column = 0;
  page->has_text = true;
}

static void pad(struct page *page, int column) {
  if (page->column < column)
    page->column += fprintf(page->stream, "%*s", column - page->column, "");
}

static void start_paragraph(struct page *page) {
  if (page->has_text)
    end_line(page);
}

/* Prints `length` bytes, broken between words. Further lines start at the column `indent`. */
static void flow(struct page *page, const char *text, size_t length, int indent) {
  for (const char *end = text + length; text < end;) {
    const char *word = text;
    while (word < end && *word == ' ')
      word++;
    const char *after = word;
    while (after < end && *after != ' ' && *after != '\n')
      after++;
    bool ends_line = after == end || *after == '\n';
    if (word > text && page->column > indent &&
        page->column + (after - text) + ends_line > RIGHT_MARGIN) {
      end_line(page);
      text = word;
    }
    if (after > text)
      pad(page, indent);
    page->column += fwrite(text, 1, after - text, page->stream);
    if ((text = after) < end && *text == '\n') {
      end_line(page);
      text++;
    }
  }
}

static void put_paragraph(struct page *page, const char *text, size_t length, int indent) {
  flow(page, text, length, indent);
  if (page->column)
    end_line(page);
}

/* Separates an item of the usage, which is not broken, from the one before. */
static void make_room(struct page *page, size_t length) {
  if (page->column + 1 + length <= RIGHT_MARGIN)
    return put(page, " ");
  end_line(page);
  pad(page, USAGE_COLUMN);
}

/* Prints a name of the entry with its argument, if any, and in brackets for the usage. */
static void put_option(struct page *page, const struct entry *entry, const char *name, bool is_long,
                       const char *argument, bool is_usage) {
  bool is_optional = argument && entry->first->flags & OPTION_ARG_OPTIONAL;
  const char *separator = is_optional ? (is_long ? "[=" : "[") : is_long ? "=" : " ";
  const char *parts[] = {is_usage ? "[" : "",       is_long ? "--" : "-", name,
                         argument ? separator : "", argument ?: "",       is_optional ? "]" : "",
                         is_usage ? "]" : "",       NULL};
  size_t length = 0;
  for (const char **part = parts; *part; part++)
    length += strlen(*part);
  if (is_usage)
    make_room(page, length);
  for (const char **part = parts; *part; part++)
    put(page, *part);
}

#define EACH_USABLE(option, entry, contents)                                                       \
  for (const struct entry *entry = (contents)->entries;                                            \
       entry < (contents)->entries + (contents)->count; entry++)                                   \
  EACH_NAME(option, entry) if (!((option->flags | entry->first->flags) & OPTION_NO_USAGE))

static void put_all_options(struct page *page, const struct contents *contents) {
  char letters[UCHAR_MAX + 1] = {0};
  int count = 0;
  EACH_USABLE(option, entry, contents) {
    if (is_short(option) && !option->arg && !entry->first->arg && count < UCHAR_MAX)
      letters[count++] = option->key;
  }
  if (count)
    put_option(page, contents->entries, letters, false, NULL, true);
  EACH_USABLE(option, entry, contents) {
    const char *argument = option->arg ?: entry->first->arg;
    if (is_short(option) && argument)
      put_option(page, entry, (char[]){option->key, 0}, false, argument, true);
  }
  EACH_USABLE(option, entry, contents) {
    if (option->name)
      put_option(page, entry, option->name, true, option->arg ?: entry->first->arg, true);
  }
}

/* Each line of the arguments' text is another way to call the program. */
static void put_usage(struct page *page, const struct contents *contents, const char *name,
                      bool lists_options) {
  const char *arguments = contents->arguments;
  for (const char *label = "Usage: ";; label = "  or:  ", lists_options = false, arguments++) {
    put(page, label);
    put(page, name);
    if (lists_options)
      put_all_options(page, contents);
    else if (contents->count)
      put(page, " [OPTION...]");
    if (!arguments)
      return end_line(page);
    size_t length = strcspn(arguments, "\n");
    make_room(page, length);
    put_paragraph(page, arguments, length, page->column < USAGE_COLUMN ? 0 : USAGE_COLUMN);
    if (!*(arguments += length))
      return;
  }
}

static void put_entry(struct page *page, const struct entry *entry) {
  const char *argument = entry->first->arg, *doc = entry->first->doc, *comma = "";
  pad(page, SHORT_COLUMN);
  EACH_NAME(option, entry) if (is_short(option)) {
    put(page, comma);
    put_option(page, entry, (char[]){option->key, 0}, false, *name_of(entry) ? NULL : argument,
               false);
    comma = ", ";
  }
  EACH_NAME(option, entry) if (option->name) {
    put(page, comma);
    pad(page, LONG_COLUMN);
    put_option(page, entry, option->name, true, argument, false);
    comma = ", ";
  }
  if (!doc || !*doc)
    return end_line(page);
  if (page->column > DOC_COLUMN + 3)
    end_line(page);
  else if (page->column >= DOC_COLUMN)
    put(page, "   ");
  put_paragraph(page, doc, strlen(doc), DOC_COLUMN);
}

static void put_entries(struct page *page, const struct contents *contents) {
  const struct entry *previous = NULL;
  bool has_headers = false, has_omitted_argument = false;
  for (int index = 0; index < contents->count; index++) {
    const struct entry *entry = &contents->entries[index];
    const char *doc = entry->first->doc;
    if (letter_of(entry) || *name_of(entry)) {
      if (has_headers && previous->group != entry->group)
        end_line(page);
      put_entry(page, entry);
      has_omitted_argument |= entry->first->arg && letter_of(entry) && *name_of(entry);
    } else if (entry->first->name || is_short(entry->first)) {
      continue;
    } else if (doc) {
      if (previous && *doc)
        end_line(page);
      put_paragraph(page, doc, strlen(doc), 1);
      has_headers = true;
    }
    previous = entry;
  }
  static const char note[] = "\nMandatory or optional arguments to long options are also mandatory "
                             "or optional for any corresponding short options.";
  if (has_omitted_argument)
    put_paragraph(page, note, sizeof note - 1, 0);
}

static void put_advice(struct page *page, const char *name) {
  static const char format[] = "Try `%s --help' or `%s --usage' for more information.";
  char advice[sizeof format + 2 * strlen(name)];
  put_paragraph(page, advice, sprintf(advice, format, name, name), 0);
}

void argp_help(const struct argp *argp, FILE *stream, unsigned flags, char *name) {
  if (!stream)
    return;
  struct contents contents = {0};
  if (flags & ~(ARGP_HELP_SEE | ARGP_HELP_EXIT_ERR | ARGP_HELP_EXIT_OK | ARGP_HELP_LONG_ONLY)) {
    __klee_hold_fixed("the spacing of argp's help");
    if (getenv("ARGP_HELP_FMT"))
      leave_out();
  } else {
    argp = NULL;
  }
  if (argp)
    gather(&contents, argp);
  struct entry entries[contents.count + 1];
  contents = (struct contents){entries};
  if (argp)
    gather(&contents, argp);

  struct page page = {stream};
  const char *doc = contents.doc ?: "", *break_in_doc = strchrnul(doc, '\v');
  if (flags & (ARGP_HELP_USAGE | ARGP_HELP_SHORT_USAGE))
    put_usage(&page, &contents, name, !(flags & ARGP_HELP_SHORT_USAGE));
  if (flags & ARGP_HELP_PRE_DOC)
    put_paragraph(&page, doc, break_in_doc - doc, 0);
  if (flags & ARGP_HELP_SEE)
    put_advice(&page, name);
  if (flags & ARGP_HELP_LONG && contents.count) {
    start_paragraph(&page);
    put_entries(&page, &contents);
  }
  if (flags & ARGP_HELP_POST_DOC && *break_in_doc) {
    start_paragraph(&page);
    put_paragraph(&page, break_in_doc + 1, strlen(break_in_doc + 1), 0);
  }
  if (flags & ARGP_HELP_BUG_ADDR && &argp_program_bug_address && argp_program_bug_address) {
    start_paragraph(&page);
    fprintf(stream, "Report bugs to %s.\n", argp_program_bug_address);
  }
}
