//! What stands in for each builtin of the engine's, when every value is concrete.
//!
//! Invariant: a function that is not listed goes to the [`System`](crate::System), and ends the run
//! as unsupported if that does not know it either. No name is guessed at.

use klee_ir::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shim {
    /// Gives this number and does nothing else.
    Constant(u64),
    /// Gives its first argument.
    Identity,
    Heap(HeapShim),
    Input(InputShim),
    Control(ControlShim),
    Copy,
    Fill,
    RequireReadable,
    /// Makes a range inaccessible, or accessible again.
    Poison(bool),
    AnnotateContainer,
    LoadArrayCookie,
    ErrnoLocation,
    Errno,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapShim {
    Malloc,
    /// The positions of the size and the alignment among the arguments.
    Aligned(usize, usize),
    Pages,
    PosixMemalign,
    Calloc,
    Realloc,
    ReallocArray,
    Free,
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputShim {
    MakeSymbolic,
    Int,
    Range,
    Choose,
    Assume,
    LimitLength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlShim {
    Exit,
    /// The checks at `exit`, which a harness may not call.
    CheckExit,
    BeginFuzzCall,
    EndFuzzCall,
    Reject,
    Fault,
    SetJump,
    LongJump,
    OuterLandingPad,
    LandingClause,
    Unwind,
}

/// The builtins that only serve the verdict, the symbolic side or the program's output.
const WITHOUT_EFFECT: &str = "klee_is_symbolic klee_is_replay klee_prefer_cex klee_posix_prefer_cex \
    klee_set_forking klee_open_merge klee_close_merge klee_mark_global klee_print_expr \
    klee_print_range klee_warning klee_warning_once klee_stack_trace klee_div_zero_check \
    klee_overshift_check __klee_readable_bytes __klee_checks_initialisation \
    __klee_require_initialised __klee_print __klee_print_slice __klee_print_repeated \
    __klee_print_float __klee_host_output __klee_hold_fixed __klee_leave_unchecked \
    __klee_limit_input __klee_hold_variable __klee_leave_out __klee_unmodelled __klee_note_failure \
    __klee_is_called_by_program __klee_locate_signal_mask __klee_on_abort __klee_protect \
    __klee_override_protection __klee_end_at_terminator __klee_set_stack_size __klee_expect_signal \
    __klee_thread_self __klee_has_threads __klee_thread_wake __klee_thread_release \
    __klee_thread_acquire __klee_thread_yield __klee_thread_preempt __lsan_ignore_object \
    __lsan_disable __lsan_enable __lsan_do_leak_check __lsan_do_recoverable_leak_check \
    __asan_poison_cxx_array_cookie __sanitizer_annotate_double_ended_contiguous_container";

impl Shim {
    /// Gives `None` for a function that has a body.
    pub fn of(function: &Function) -> Option<Self> {
        function.body.is_none().then(|| Self::named(&function.name))
    }

    fn named(name: &str) -> Self {
        use {ControlShim as C, HeapShim as H, InputShim as I};
        match name {
            "malloc" | "__libc_malloc" | "__klee_malloc" | "__klee_kernel_malloc" => {
                Self::Heap(H::Malloc)
            }
            "memalign" | "aligned_alloc" => Self::Heap(H::Aligned(1, 0)),
            "valloc" | "__klee_allocate_pages" => Self::Heap(H::Pages),
            "posix_memalign" => Self::Heap(H::PosixMemalign),
            "calloc" | "__libc_calloc" | "__klee_calloc" | "__klee_kernel_calloc" => {
                Self::Heap(H::Calloc)
            }
            "realloc" | "__libc_realloc" | "__klee_realloc" | "__klee_kernel_realloc" => {
                Self::Heap(H::Realloc)
            }
            "reallocarray" => Self::Heap(H::ReallocArray),
            "free" | "__libc_free" | "__klee_free" | "__klee_kernel_free" => Self::Heap(H::Free),
            "malloc_usable_size" => Self::Heap(H::Size),
            name if name.starts_with("_Zdl") || name.starts_with("_Zda") => Self::Heap(H::Free),
            name if name.starts_with("_Znw") || name.starts_with("_Zna") => {
                Self::Heap(match name.contains("align_val_t") {
                    true => H::Aligned(0, 1),
                    false => H::Malloc,
                })
            }

            "klee_make_symbolic" => Self::Input(I::MakeSymbolic),
            "klee_int" => Self::Input(I::Int),
            "klee_range" => Self::Input(I::Range),
            "klee_choose" => Self::Input(I::Choose),
            "klee_assume" => Self::Input(I::Assume),
            "__klee_limit_length" => Self::Input(I::LimitLength),

            "exit" | "_exit" | "_Exit" | "__klee_end_path" => Self::Control(C::Exit),
            "__klee_check_exit" => Self::Control(C::CheckExit),
            "__klee_begin_fuzz_call" => Self::Control(C::BeginFuzzCall),
            "__klee_end_fuzz_call" => Self::Control(C::EndFuzzCall),
            "klee_silent_exit" => Self::Control(C::Reject),
            "abort"
            | "klee_abort"
            | "__assert"
            | "_assert"
            | "__assert_rtn"
            | "__assert_fail"
            | "klee_assert_fail"
            | "klee_report_error"
            | "__klee_terminate"
            | "__klee_follow_model" => Self::Control(C::Fault),
            "setjmp" | "_setjmp" | "__setjmp" | "sigsetjmp" | "__sigsetjmp" => {
                Self::Control(C::SetJump)
            }
            "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => Self::Control(C::LongJump),
            "__klee_outer_landing_pad" => Self::Control(C::OuterLandingPad),
            "__klee_landing_clause" => Self::Control(C::LandingClause),
            "__klee_unwind" => Self::Control(C::Unwind),

            "memcpy" | "memmove" => Self::Copy,
            "memset" => Self::Fill,
            "__klee_require_readable" | "klee_check_memory_access" => Self::RequireReadable,
            "__asan_poison_memory_region" => Self::Poison(true),
            "__asan_unpoison_memory_region" => Self::Poison(false),
            "__sanitizer_annotate_contiguous_container" => Self::AnnotateContainer,
            "__asan_load_cxx_array_cookie" => Self::LoadArrayCookie,
            "__errno_location" => Self::ErrnoLocation,
            "klee_get_errno" => Self::Errno,
            "__klee_result_is_used" => Self::Constant(1),
            "__klee_possible" | "__klee_fix_value" | "__klee_fix_path" | "__klee_fix_digit" => {
                Self::Identity
            }
            name if name.starts_with("klee_get_value") => Self::Identity,
            name if WITHOUT_EFFECT.split(' ').any(|known| known == name) => Self::Constant(0),
            _ => Self::System,
        }
    }
}

/// Whether a builtin of this name is run without the [`System`](crate::System).
pub fn has_shim(name: &str) -> bool {
    Shim::named(name) != Shim::System
}

/// Whether the function compares the texts that its first two arguments point to.
pub fn compares_texts(function: &Function) -> bool {
    let names = "memcmp bcmp strcmp strncmp strcasecmp strncasecmp strstr strcasestr";
    function.params.len() >= 2 && names.split(' ').any(|name| name == function.name)
}
