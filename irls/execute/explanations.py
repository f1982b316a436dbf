"""The explanation of each fault code, for `--explain` and the manual."""

from irls.execute.faults import Code

EXPLANATIONS = {
    Code.OUT_OF_BOUNDS: (
        "An access is outside the object that its pointer belongs to, even if another object lies "
        "there."
    ),
    Code.DEAD_OBJECT: (
        "An object is used after `free`, after its function has returned, or outside its lifetime "
        "markers; or `longjmp` goes to a function that has returned."
    ),
    Code.MISALIGNED: ("An address is less aligned than the access or its `byval` says."),
    Code.INVALID_POINTER: (
        "A pointer is null, points to code, or was made from an integer that is the address of no "
        "exposed object."
    ),
    Code.BAD_FREE: (
        "What is freed is not the start of a live heap object, came from another allocator, or has "
        "another size than a sized `delete` says."
    ),
    Code.CONSTANT_WRITE: ("A `constant` global is written."),
    Code.UNINITIALIZED: (
        "A branch, address, divisor, `noundef` value or library call depends on a bit that was "
        "never written, or on `undef`."
    ),
    Code.POISON: ("A branch, address, divisor, `noundef` value or library call depends on poison."),
    Code.DIVISION: ("A division is by zero, or of the least number by -1."),
    Code.BAD_CALL: (
        "What is called is not a function, or has another type, convention or `byval`; or the "
        "arguments do not fit a format."
    ),
    Code.BROKEN_PROMISE: (
        "An attribute, metadata, a `tail` marker or `llvm.assume` is false; or the two sides of a "
        "`memcpy`, `sprintf`, `strncpy` or the like overlap."
    ),
    Code.UNREACHABLE: ("The program has reached `unreachable`."),
    Code.CANNOT_RUN: (
        "The program needs what irls has no model of, such as an unknown function or inline "
        "assembly."
    ),
    Code.RUN_LIMIT: ("The program has passed the limit on steps, depth of calls or memory."),
}
