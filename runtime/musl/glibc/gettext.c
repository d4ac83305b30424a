/* Message catalogues, of which the locales here have none. Only the settings are kept. */
#include "approximate.h"
#include "encoding.h"
#include <string.h>

enum setting { CURRENT_DOMAIN, DIRECTORY, CODESET_NAME };

/* Old values stay, since the program may hold pointers to them. The newest comes first. */
static struct binding {
  struct binding *next;
  enum setting setting;
  char *value, domain[];
} *bindings;

static char *bind(enum setting setting, const char *domain, const char *value, char *usual) {
  if (!value) {
    for (struct binding *old = bindings; old; old = old->next)
      if (old->setting == setting && !strcmp(old->domain, domain))
        return old->value;
    return usual;
  }
  struct binding *new = malloc(sizeof *new + strlen(domain) + strlen(value) + 2);
  if (!new)
    return NULL;
  *new = (struct binding){bindings, setting};
  new->value = strcpy(stpcpy(new->domain, domain) + 1, value);
  return (bindings = new)->value;
}

char *textdomain(const char *domain) {
  return bind(CURRENT_DOMAIN, "", domain && !*domain ? "messages" : domain, "messages");
}

char *bindtextdomain(const char *domain, const char *directory) {
  return domain && *domain ? bind(DIRECTORY, domain, directory, "/usr/share/locale") : NULL;
}

char *bind_textdomain_codeset(const char *domain, const char *codeset) {
  return domain && *domain ? bind(CODESET_NAME, domain, codeset, NULL) : NULL;
}

char *gettext(const char *text) {
  /* Outside the locale C, this variable chooses catalogues too. */
  const char *languages =
      __klee_current_locale()->__locales[LC_MESSAGES] ? getenv("LANGUAGE") : NULL;
  if (languages && *languages)
    __klee_approximate("translations for LANGUAGE");
  return (char *)text;
}

char *dgettext(const char *, const char *text) { return gettext(text); }
char *dcgettext(const char *, const char *text, int) { return gettext(text); }

char *ngettext(const char *one, const char *more, unsigned long count) {
  return gettext(fork_on(count == 1) ? one : more);
}

char *dngettext(const char *, const char *one, const char *more, unsigned long count) {
  return ngettext(one, more, count);
}

char *dcngettext(const char *, const char *one, const char *more, unsigned long count, int) {
  return ngettext(one, more, count);
}
