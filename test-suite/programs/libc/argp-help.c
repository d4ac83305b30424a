// paths: 1
// complete: yes
// stderr: the spacing of argp's help
// argp's help and usage have glibc's words on glibc's lines.
// RUN: KTEST_FILE=out/test000001.ktest ./native | diff --ignore-all-space - stdout
#include <argp.h>

const char *argp_program_version = "tool 1.0", *argp_program_bug_address = "<bugs@example.org>";

static const struct argp_option options[] = {
    {"verbose", 'v', 0, 0, "Talk"},
    {"out", 'o', "FILE", 0, "Write to this file, whose description is too long for one line"},
    {"quiet", 'q', 0, 0, "Hush"},
    {"silent", 's', 0, OPTION_ALIAS},
    {"colour", 300, "WHEN", OPTION_ARG_OPTIONAL, "Paint"},
    {0, 'x', "N", 0, "Only short"},
    {0, 'X', "N", OPTION_ARG_OPTIONAL},
    {"hidden", 'h', 0, OPTION_HIDDEN, "Secret"},
    {0, 0, 0, 0, "Second group:"},
    {"a-rather-long-option-name", 'a', "ARGUMENT", 0, "Long"},
    {"also", 301, 0, OPTION_NO_USAGE, "Not in the usage"},
    {"last", 'l', 0, 0, "Among the standard ones", -1},
    {0}};
static const struct argp child = {(struct argp_option[]){{"depth", 'd', "N", 0, "A child's"}, {0}}};
static const struct argp tool = {options, 0, "FROM TO\nALL", "Before the options\vAfter them",
                                 (struct argp_child[]){{&child}, {0}}};

int main(void) {
  argp_parse(&tool, 3, (char *[]){"tool", "--help", "--usage", 0}, ARGP_NO_EXIT, 0, 0);
  argp_help(&child, stdout, ARGP_HELP_STD_USAGE, "a-tool-with-a-rather-long-name");
}
