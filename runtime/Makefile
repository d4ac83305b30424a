# Builds the bitcode libraries that the engine links into a program; see docs/libraries.md.
#
#   make             our own libraries, and those of musl and libc++ if they have been compiled
#   make c-library   fetches and compiles musl for x86-64 first
#   make libraries   does that for musl and libc++ on both architectures, and for libstdc++
#   make install     copies them and the header under PREFIX, or else to the user's data directory
#   make notices     copies the licences of musl and libc++ to OUT/notices
#
# Where glibc's i386 headers are installed, the libraries are built again with ARCH=i386, into
# OUT/i386. `WITH_CXX=` leaves the C++ libraries out.

OUT ?= ../target/lib/klee
OBJ ?= ../target/runtime
WITH_CXX ?= yes

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all c-library libraries install notices i386
all:

include bitcode.mk
include musl/stock.mk
include libcxx/stock.mk
include libstdcxx/stock.mk

# libstdc++'s sources fit only the headers of their own release.
WITH_LIBSTDCXX := $(and $(WITH_CXX),$(filter x86_64,$(ARCH)),$(shell echo _GLIBCXX_RELEASE | \
  $(CLANG) -E -P -include bits/c++config.h -x c++ - 2>/dev/null | grep -x 12))

objects_of = $(patsubst %.c,$(OBJ)/%.bc,$(wildcard $(1:%=%/*.c)))

all: $(OUT)/freestanding.bca $(OUT)/libc.bca $(OUT)/ubsan.bca $(OUT)/posix.bca $(OUT)/threads.bca
all: $(if $(wildcard $(MUSL)/complete),$(OUT)/musl.bca)
all: $(if $(and $(WITH_CXX),$(wildcard $(LIBCXX)/complete)),$(OUT)/libcxx.bca)
all: $(if $(and $(WITH_LIBSTDCXX),$(wildcard $(LIBSTDCXX)/complete)),$(OUT)/libstdcxx.bca)
all: $(OUT)/libkleeRuntest.so
c-library: all $(OUT)/musl.bca
libraries: c-library $(if $(WITH_CXX),$(OUT)/libcxx.bca) $(if $(WITH_LIBSTDCXX),$(OUT)/libstdcxx.bca)

GOAL := $(or $(filter libraries,$(MAKECMDGOALS)),all)
install: $(GOAL)
	@sh install-built $(OUT)

notices: $(MUSL)/unpacked $(LIBCXX)/libcxx/LICENSE.TXT
	@install -D -m 644 $(MUSL)/musl/COPYRIGHT $(OUT)/notices/musl
	@install -D -m 644 $(LIBCXX)/libcxx/LICENSE.TXT $(OUT)/notices/libc++

$(LIBCXX)/libcxx/LICENSE.TXT: $(LIBCXX)/unpacked | $(LIBCXX_TARBALL)
	@tar -xOf $(LIBCXX_TARBALL) --occurrence llvm-toolchain-19_$(LIBCXX_VERSION)/libcxx/LICENSE.TXT >$@

ifeq ($(ARCH),x86_64)
ifeq ($(shell $(CLANG) -m32 -E -include stdio.h -x c /dev/null >/dev/null 2>&1 && echo yes),yes)
all: i386
endif
endif

# The downloads come first, so that the two architectures do not fetch them both.
i386: | $(if $(filter libraries,$(GOAL)),$(MUSL_TARBALL) $(if $(WITH_CXX),$(LIBCXX_TARBALL)))
	@$(MAKE) --no-print-directory ARCH=i386 OUT=$(OUT)/i386 OBJ=$(OBJ)/i386 $(GOAL)

# Compiling

# `&` and `|` on truth values are how this code avoids forks.
OWN_FLAGS := $(BITCODE_FLAGS) -std=gnu23 -Wall -Wextra -Werror \
  -Wno-bitwise-instead-of-logical -Wno-missing-field-initializers \
  -iquote . -Iinclude -MMD -MP -ffile-prefix-map=./=runtime/
HEADERS := -D_GNU_SOURCE= -U_FORTIFY_SOURCE -D__NO_INLINE__ -D__NO_CTYPE -iquote $(OBJ)
$(OBJ)/musl/overlay/%: HEADERS := $(MUSL_HEADERS) -idirafter $(MUSL)/musl/src -D_GNU_SOURCE=
# Most programs load this member, and its lines would tell nobody anything.
$(OBJ)/musl/overlay/syscall_entries.bc: OWN_FLAGS += -g0

# What natively lies in the kernel or in static memory does not use the program's own allocator.
SYSTEM_HEAP := $(foreach name,malloc calloc realloc free,-D$(name)=__klee_$(name))
$(call objects_of,threads) $(OBJ)/libc/atexit.bc: OWN_FLAGS += $(SYSTEM_HEAP)
$(call objects_of,posix): OWN_FLAGS += $(subst =__klee_,=__klee_kernel_,$(SYSTEM_HEAP))

# The end of a thread unwinds through these.
$(call objects_of,threads): OWN_FLAGS += -fexceptions

# These read past the terminator of a symbolic string so as not to fork, which is no fault. They
# check its start with __klee_require_readable.
READING_AHEAD := $(call objects_of,posix) $(patsubst %,$(OBJ)/%.bc,libc/string_compare \
  freestanding/memcmp musl/overlay/format musl/overlay/format_sink musl/overlay/stream_output)
$(READING_AHEAD): OWN_FLAGS += -Xclang -default-function-attr -Xclang klee-reads-ahead

$(OBJ)/%.bc: %.c Makefile bitcode.mk
	@mkdir -p $(@D)
	@$(CLANG) $(OWN_FLAGS) $(HEADERS) -c ./$< -o $@

# For a second architecture, libstdc++'s headers are a package of their own.
HAS_LIBSTDCXX = $(shell $(CLANG) $(TARGET_FLAGS) -E -include cstddef -x c++ /dev/null >/dev/null 2>&1 && echo yes)
LIBCXX_OWN := $(patsubst %.cpp,$(OBJ)/%.bc,$(wildcard libcxx/abi/*.cpp $(if $(HAS_LIBSTDCXX),libcxx/libstdcxx/*.cpp)))
$(OBJ)/libcxx/abi/%: HEADERS := $(LIBCXX_HEADERS) $(LIBCXXABI_HEADERS)
LIBSTDCXX_OWN := $(patsubst %.cpp,$(OBJ)/%.bc,$(wildcard libstdcxx/*.cpp))
$(OBJ)/libcxx/libstdcxx/%: HEADERS := -std=c++17 -stdlib=libstdc++ -g0
$(OBJ)/libstdcxx/%: HEADERS := -std=c++17 -stdlib=libstdc++ -g0

$(LIBCXX_OWN) $(LIBSTDCXX_OWN): $(OBJ)/%.bc: %.cpp Makefile bitcode.mk $(LIBCXX)/unpacked
	@mkdir -p $(@D)
	@$(CLANG) $(CXX_FLAGS) -Wall -Wextra -Werror -MMD -MP -ffile-prefix-map=./=runtime/ $(HEADERS) \
	  -c ./$< -o $@

# The parts of libstdc++ that are not among the stock objects. Each directory names its dialect.
# std::filesystem needs a header of ours.
LIBSTDCXX_PARTS := $(patsubst %,$(OBJ)/libstdcxx/c++%.bc,98/strstream 11/debug 17/fs_dir 17/fs_ops \
  17/fs_path 17/floating_from_chars 17/floating_to_chars 20/sstream-inst)
$(LIBSTDCXX_PARTS): $(OBJ)/libstdcxx/c++%.bc: Makefile bitcode.mk $(LIBSTDCXX)/unpacked
	@mkdir -p $(@D)
	@$(CLANG) $(CXX_FLAGS) $(HEADERS) -std=gnu++$(*D) -Ilibstdcxx/include \
	  -ffile-prefix-map=$(LIBSTDCXX)/= -w -c $(LIBSTDCXX)/src/c++$*.cc -o $@

$(call objects_of,musl/overlay): $(MUSL)/unpacked
$(call objects_of,musl/glibc): | $(patsubst musl/%.c,$(OBJ)/%.h,$(wildcard musl/host_*.c))

# The library that replays tests natively. Cargo builds x86-64's too, beside the tools.
RUNTEST := libkleeRuntest.so.1.0
$(OUT)/libkleeRuntest.so: $(wildcard runtest/*.[ch] include/klee/*.h include/klee/*/*.h)
	@mkdir -p $(@D)
	@$(CLANG) $(TARGET_FLAGS) -std=gnu11 -O2 -D_FILE_OFFSET_BITS=64 -shared -fPIC -Iinclude \
	  -Wl,-soname,$(RUNTEST) $(filter %.c,$^) -o $(@D)/$(RUNTEST)
	@ln -sf $(RUNTEST) $@

$(OBJ)/host_%.h: musl/host_%.c
	@mkdir -p $(@D)
	@$(CLANG) -D_GNU_SOURCE -Wall -Wextra -Werror $< -o $(basename $@)
	@$(basename $@) >$@

-include $(wildcard $(OBJ)/*/*.d $(OBJ)/*/*/*.d)

# Archives

FREESTANDING := $(call objects_of,freestanding)
LIBC := $(FREESTANDING) $(call objects_of,libc)
REPLACED := $(patsubst %,$(MUSL)/objects/%.bc,$(shell grep -v '^\#' musl/replaced))

$(OUT)/freestanding.bca: $(FREESTANDING)
$(OUT)/libc.bca: $(LIBC)
$(OUT)/ubsan.bca: $(call objects_of,ubsan)
$(OUT)/posix.bca: $(call objects_of,posix)
$(OUT)/threads.bca: $(call objects_of,threads)
$(OUT)/musl.bca: $(LIBC) $(call objects_of,musl/overlay musl/glibc musl/$(ARCH))
$(OUT)/musl.bca: $(MUSL)/complete musl/replaced
$(OUT)/musl.bca: STOCK = $(filter-out $(REPLACED),$(shell ls $(MUSL)/objects/*/*.bc))
$(OUT)/libcxx.bca: $(LIBCXX_OWN) $(LIBCXX_OBJECTS) $(LIBCXX)/complete
$(OUT)/libstdcxx.bca: $(LIBSTDCXX_OWN) $(LIBSTDCXX_OBJECTS) $(LIBSTDCXX_PARTS) $(LIBSTDCXX)/complete

$(OUT)/%.bca:
	@mkdir -p $(@D)
	@echo "Archiving $(@F) for $(ARCH)"
	$(file >$(OBJ)/$*.members,$(filter %.bc,$^) $(STOCK))
	@rm -f $@.partial && $(LLVM_AR) qcsD $@.partial @$(OBJ)/$*.members && mv $@.partial $@
