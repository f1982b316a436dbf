"""Which changes each attribute and each kind of metadata stays true through.

What the tables do not know survives nothing. The exception is an unknown attribute of a parameter
or a result, which may say how the value is passed: it cannot be dropped, so it refuses the site.
"""

from enum import Flag, auto

from irls.ir.attributes import ABI_ATTRIBUTES


class Change(Flag):
    NONE = 0
    # To a function, and to each call that leads to it
    #: It now calls our runtime, which reads, writes, locks, frees, and keeps the pointers it gets.
    RUNTIME = auto()
    #: What it allocates now lies in a pool, which other calls reach through the descriptor.
    POOLED = auto()
    #: A parameter has become a global, so what was argument memory is now other memory.
    BOUND = auto()
    #: It is an internal copy, which only direct calls reach.
    CLONED = auto()
    #: A part of its code gets a function of its own, which inherits what survives.
    OUTLINED = auto()
    # To an instruction
    #: It runs exactly when it did, but in another function.
    MOVED = auto()
    #: A copy runs at another time, or on another thread.
    REPEATED = auto()
    #: It runs in place of several that had the same, at the start of a later block.
    MERGED = auto()
    ANY = RUNTIME | POOLED | BOUND | CLONED | OUTLINED | MOVED | REPEATED | MERGED


def _table(rows: dict[str, Change]) -> dict[str, Change]:
    return {name: changes for names, changes in rows.items() for name in names.split()}


_ANY = Change.ANY
_OF_THE_WHOLE = _ANY & ~Change.OUTLINED
_OF_ITS_EFFECTS = _OF_THE_WHOLE & ~Change.RUNTIME
_OF_ALLOCATIONS = _OF_THE_WHOLE & ~Change.POOLED
_OF_ITS_NAME = _OF_THE_WHOLE & ~Change.CLONED

_FUNCTIONS = _table(
    {
        # How its code is compiled, or what holds for each step of it.
        """nounwind uwtable mustprogress strictfp denormal_fpenv vscale_range optnone noinline
        alwaysinline optsize minsize optdebug optforfuzzing noprofile skipprofile noredzone
        null_pointer_is_valid noimplicitfloat fn_ret_thunk_extern ssp sspstrong sspreq safestack
        shadowcallstack speculative_load_hardening disable_sanitizer_instrumentation
        sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread
        sanitize_type sanitize_numerical_stability sanitize_alloc_token nosanitize_bounds
        nosanitize_coverage""": _ANY,
        """noreturn willreturn norecurse nocallback returns_twice convergent noduplicate nomerge
        hot inlinehint nobuiltin naked alignstack nocf_check nonlazybind jumptable nooutline noipa
        nodivergencesource nocreateundeforpoison presplitcoroutine coro_only_destroy_when_complete
        coro_elide_safe hybrid_patchable sanitize_realtime sanitize_realtime_blocking flatten
        cold preallocated""": _OF_THE_WHOLE,
        # The grammar reads these with the attributes.
        "unnamed_addr local_unnamed_addr section align prefalign gc": _OF_THE_WHOLE,
        "comdat partition": _OF_ITS_NAME,
        "nofree nosync speculatable readnone readonly writeonly": _OF_ITS_EFFECTS,
        """memory argmemonly inaccessiblememonly
        inaccessiblemem_or_argmemonly""": _OF_ITS_EFFECTS & ~Change.BOUND,
        "allocsize allockind builtin": _OF_ALLOCATIONS,
    }
)
#: A string is an option of a back end, and holds for all of the code, unless it starts so.
_STRINGS = _table(
    {
        """coroutine. thunk interrupt signal dontcall- instrument-function- fentry-call
        patchable-function modular-format nvvm. kernel""": _OF_THE_WHOLE,
        "wasm- cmse_nonsecure_entry hlsl. vector-function-abi-variant": _OF_ITS_NAME,
        "cmse_nonsecure_call": _OF_THE_WHOLE,
        "alloc-": _OF_ALLOCATIONS,
    }
)
_PARAMETERS = _table(
    {
        # How it is passed.
        " ".join(ABI_ATTRIBUTES): _ANY,
        "noext elementtype immarg align": _ANY,
        # What the caller knows of it. The runtime frees and writes only what was freed before.
        """noundef nonnull dereferenceable dereferenceable_or_null range nofpclass noalias returned
        writable initializes dead_on_unwind dead_on_return nofree readonly writeonly""": _ANY,
        "captures nocapture readnone": _ANY & ~Change.RUNTIME,
        "allocalign allocptr": _ANY & ~Change.POOLED,
    }
)
_RESULTS = _PARAMETERS | {"noalias": _ANY & ~Change.POOLED}
_METADATA = _table(
    {
        # Hints, and where it came from. Who moves code gives it debug info of its own.
        """dbg DIAssignID prof unpredictable annotation srcloc nosanitize pcsections nontemporal
        section_prefix inline_history""": _ANY,
        # Facts about its value or its address.
        """range nonnull noundef align dereferenceable dereferenceable_or_null nofpclass nofree
        fpmath invariant.load noalias.addrspace mmra""": _ANY,
        # A call that does more, or has another signature, is not what these describe.
        """tbaa tbaa.struct invariant.group captures callees callee_type
        callback""": _ANY & ~(Change.RUNTIME | Change.POOLED),
        "heapallocsite memprof callsite alloc_token": _ANY & ~Change.POOLED,
        # These hold within one round of a loop, or between two declarations of a scope.
        "alias.scope noalias": Change.BOUND | Change.MOVED | Change.MERGED,
        "llvm.access.group llvm.mem.parallel_loop_access": Change.BOUND | Change.MOVED,
        "llvm.loop irr_loop make.implicit": _ANY & ~Change.REPEATED,
        "type kcfi_type func_sanitize associated guid": _ANY & ~Change.CLONED,
    }
)


def function_survives(name: str, change: Change) -> bool:
    if name[0] != '"':
        return change in _FUNCTIONS.get(name, Change.NONE)
    return change in next((row for key, row in _STRINGS.items() if name[1:].startswith(key)), _ANY)


def parameter_survives(name: str, change: Change) -> bool:
    return change in _PARAMETERS.get(name, _ANY)


def result_survives(name: str, change: Change) -> bool:
    """The linkage, the convention and the like stand with the attributes of a result."""
    return change in _RESULTS.get(name, _ANY)


def metadata_survives(kind: str, change: Change) -> bool:
    return change in _METADATA.get(kind[1:], Change.NONE)


def is_known_of_parameters(name: str) -> bool:
    return name in _PARAMETERS or name[0] == '"'
