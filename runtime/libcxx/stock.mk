# Fetches libc++ and libc++abi and compiles them, once per user, into $(LIBCXX)/objects. Their
# headers are the installed ones, which programs are compiled against too.

LIBCXX_VERSION := 19.1.7
LIBCXX_SHA256 := ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce
LIBCXX_TARBALL := $(CACHE)/downloads/llvm-toolchain-19_$(LIBCXX_VERSION).orig.tar.xz
LIBCXX := $(CACHE)/libcxx-$(LIBCXX_VERSION)-$(call cache_key,libcxx/stock.mk)

# The files that are left out are replaced by libcxx/abi, or by the engine's operator new.
LIBCXX_FILES := $(addprefix libcxx/src/,locale ios.instantiations algorithm any atomic barrier bind \
  call_once charconv chrono condition_variable condition_variable_destructor error_category \
  exception expected fstream functional future hash ios iostream memory memory_resource mutex \
  mutex_destructor new_helpers optional ostream print random random_shuffle regex shared_mutex \
  stdexcept string strstream system_error thread valarray variant vector verbose_abort \
  $(addprefix ryu/,d2fixed d2s f2s) $(addprefix filesystem/,directory_entry directory_iterator \
  filesystem_clock filesystem_error operations path))
LIBCXX_FILES += $(addprefix libcxxabi/src/,cxa_aux_runtime cxa_demangle cxa_exception cxa_handlers \
  cxa_vector cxa_virtual private_typeinfo stdlib_exception stdlib_stdexcept stdlib_typeinfo)
LIBCXX_OBJECTS := $(LIBCXX_FILES:%=$(LIBCXX)/objects/%.bc)

CXX_FLAGS := -x c++ $(filter-out -ffreestanding,$(BITCODE_FLAGS)) -DNDEBUG
LIBCXX_HEADERS := -std=c++23 -stdlib=libc++ -D_LIBCPP_BUILDING_LIBRARY -DLIBCXX_BUILDING_LIBCXXABI \
  -isystem $(LIBCXX)/libcxx/src -ffile-prefix-map=$(LIBCXX)/=
LIBCXXABI_HEADERS := -D_LIBCXXABI_BUILDING_LIBRARY -isystem $(LIBCXX)/libcxxabi/src

$(LIBCXX_TARBALL):
	@sh fetch-source $@ $(LIBCXX_SHA256) llvm-toolchain-19 \
	  https://deb.debian.org/debian/pool/main/l/llvm-toolchain-19/$(@F)

$(LIBCXX)/unpacked: | $(LIBCXX_TARBALL)
	@echo "Unpacking libc++"
	@rm -rf $(LIBCXX) && mkdir -p $(LIBCXX)
	@tar -xf $(LIBCXX_TARBALL) -C $(LIBCXX) --strip-components=1 \
	  $(addprefix llvm-toolchain-19_$(LIBCXX_VERSION)/,libcxx/src libcxxabi/src)
	@touch $@

# Without lines, the library loads faster; a report still names its functions.
$(LIBCXX)/objects/%.bc: $(LIBCXX)/unpacked
	@mkdir -p $(@D)
	@echo "Compiling libc++ for $(ARCH): $(*F)"
	@$(CLANG) $(CXX_FLAGS) $(LIBCXX_HEADERS) $(if $(filter libcxxabi/%,$*),$(LIBCXXABI_HEADERS)) \
	  -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES -g0 -w -c $(LIBCXX)/$*.cpp -o $@

$(LIBCXX)/complete: $(LIBCXX_OBJECTS)
	@touch $@
