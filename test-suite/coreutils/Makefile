# Fetches Coreutils and builds it for the benchmark, once per user; see docs/testing.md.
#
#   make sweep      for each name in DIRECTORY/programs: DIRECTORY/bitcode/src/NAME.bc, and
#                   DIRECTORY/asan/src/NAME with AddressSanitizer
#   make compared   for the compared programs: the same bitcode, and DIRECTORY/gcov/src/NAME with
#                   gcov's counters
#   make coverage   the same for all programs
#   make msan-NAME  DIRECTORY/msan/src/NAME with MemorySanitizer
#   make directory  prints DIRECTORY

VERSION := 9.1
SHA256 := 61a1f410d78ba7e7f37a5a4f50e6d1320aca33375484a3255eddf17a38580423
COMPARED := echo expr printf test tr

FEATURES := --disable-nls --disable-threads --disable-acl --disable-xattr --disable-libcap \
  --without-libgmp --without-selinux --without-openssl
# These leave the optimising to the engine, and keep glibc's inline functions out.
BITCODE_FLAGS := -g -O1 -Xclang -disable-llvm-passes -D__NO_STRING_INLINES -D_FORTIFY_SOURCE=0 -U__OPTIMIZE__
ASAN_FLAGS := -gline-tables-only -O0 -fsanitize=address
GCOV_FLAGS := -O0 --coverage

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/klee
TARBALL := $(CACHE)/downloads/coreutils-$(VERSION).tar.xz
KEY := $(shell echo $(FEATURES) $(BITCODE_FLAGS) $(ASAN_FLAGS) $(GCOV_FLAGS) $(COMPARED) | sha256sum | cut -c1-12)
DIRECTORY := $(CACHE)/coreutils-$(VERSION)-$(KEY)
MSAN := $(DIRECTORY)/msan

.PHONY: sweep compared coverage directory
sweep: $(DIRECTORY)/bitcode/complete $(DIRECTORY)/asan/src/heap_arguments.so
compared: $(DIRECTORY)/bitcode/compared $(DIRECTORY)/gcov/compared
coverage: $(DIRECTORY)/bitcode/complete $(DIRECTORY)/gcov/complete
msan-%: $(DIRECTORY)/programs
	@[ -d $(MSAN) ] || { rm -rf $(MSAN).partial && cp -a $(DIRECTORY)/configured $(MSAN).partial && mv $(MSAN).partial $(MSAN); }
	@$(MAKE) -s --no-print-directory -C $(MSAN) CC=clang-16 CFLAGS='-w -gline-tables-only -O0 -fsanitize=memory' V=1 'src/$*'
directory:
	@echo $(DIRECTORY)

$(TARBALL):
	@../../runtime/fetch-source $@ $(SHA256) coreutils https://ftp.gnu.org/gnu/coreutils/$(@F)

# Configuring takes longer than compiling, so each build starts from a copy of one configured tree.
$(DIRECTORY)/programs: | $(TARBALL)
	@echo "Configuring Coreutils"
	@rm -rf $(DIRECTORY) && mkdir -p $(DIRECTORY)/source $(DIRECTORY)/configured
	@tar -xf $(TARBALL) -C $(DIRECTORY)/source --strip-components=1
	@cd $(DIRECTORY)/configured && FORCE_UNSAFE_CONFIGURE=1 ../source/configure --quiet \
	  --disable-dependency-tracking CC=gcc CFLAGS=-O0 $(FEATURES)
	@$(MAKE) -s --no-print-directory -C $(DIRECTORY)/configured -f Makefile -f $(CURDIR)/queries.mk \
	  generated-sources program-names V=1 >$@.partial
	@mv $@.partial $@

$(DIRECTORY)/asan/src/heap_arguments.so: heap_arguments.c ../../runtime/harness/messages.c $(DIRECTORY)/asan/complete
	@gcc -Wall -Wextra -Werror -shared -fPIC $(filter %.c,$^) -o $@

$(DIRECTORY)/bitcode/%: SETTINGS = CC='clang-16 -emit-llvm' CFLAGS='-w $(BITCODE_FLAGS)' \
  AR=llvm-ar-16 RANLIB=true CCLD=$(CURDIR)/link-bitcode
$(DIRECTORY)/asan/%: SETTINGS = CC=clang-16 CFLAGS='-w $(ASAN_FLAGS)'
$(DIRECTORY)/gcov/%: SETTINGS = CFLAGS='-w $(GCOV_FLAGS)'

$(DIRECTORY)/%/complete: PROGRAMS = $(file <$(DIRECTORY)/programs)
$(DIRECTORY)/%/compared: PROGRAMS = $(COMPARED)

$(addprefix $(DIRECTORY)/,bitcode/complete asan/complete gcov/complete bitcode/compared gcov/compared): $(DIRECTORY)/programs
	@echo "Building Coreutils: $(notdir $(@D))"
	@[ -d $(@D) ] || { rm -rf $(@D).partial && cp -a $(DIRECTORY)/configured $(@D).partial && mv $(@D).partial $(@D); }
	@$(MAKE) -s --no-print-directory -C $(@D) $(SETTINGS) V=1 $(addprefix src/,$(PROGRAMS))
	@touch $@
