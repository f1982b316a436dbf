"""Finds the annotations that the prover lets one side alone have, without a stated reason."""

from irls.ir.module import Module
from irls.prover.comparing.annotations import LINKER_PROPERTIES, Treatment, treatment
from irls.prover.promises.behaviour import BY_BODY
from irls.prover.proof import Limits, Verdict
from tests.prover.generated.pairs import DEFINITION, Pair

#: No annotation's treatment depends on `undef`, and leaving it out halves the time.
LIMITS = Limits(unroll=4, seconds=30, no_undef=True)
_OWN_HEADER = "linkage", "address", "field"
_OF_A_DEFINITION = "field", "variable-field", "indirect-field"
_OF_AN_INSTRUCTION = [
    f"{each}-metadata" for each in ("load", "store", "operation", "alloca", "branch", "call")
]
#: These are modelled, but are no promise that a target could simply leave out.
_BINDS_BOTH = "cc", "fastcc", "coldcc"
#: This allows more, and so it is the source that may lack it.
_PERMISSION = "null_pointer_is_valid"


def unexcused_proofs(placed):
    """Describe each way of putting the annotation on one side that is proved, and should not be."""
    outside = [DEFINITION.sub("", each) for each in (placed.bare, placed.annotated)]
    for is_added in (True, False):
        texts = (placed.bare, placed.annotated) if is_added else (placed.annotated, placed.bare)
        for is_one_module in (False, True) if outside[0] == outside[1] else (False,):
            pair = Pair(*texts, placed.name, is_one_module=is_one_module)
            if _is_excused(placed, is_added, is_one_module):
                continue
            proof = pair.proof(LIMITS)
            # A call with another convention than its callee's is undefined, and the proof says so.
            is_mismatch = proof.is_vacuous and placed.site.endswith("-convention") and not is_added
            is_proved = proof.verdict is Verdict.PROVED or pair.is_simulated(LIMITS)
            if is_proved and not is_mismatch:
                yield f"{'added' if is_added else 'dropped'} at {placed.site}"


def _is_excused(placed, is_added, is_one_module):
    if placed.name in LINKER_PROPERTIES and placed.site in _OWN_HEADER and is_one_module:
        return True
    # `comparing/globals.py` has two rules of its own. A definition may be aligned more, and a
    # declaration less. `unnamed_addr` may be dropped, or given to a function that is only called.
    if placed.name == "align" and placed.site.endswith("field"):
        return is_one_module or is_added == (placed.site in _OF_A_DEFINITION)
    if placed.name == "unnamed_addr" and (not is_added or placed.site == "callee-address"):
        return True
    if not is_added and placed.site in _OF_AN_INSTRUCTION and placed.name[0] == "!":
        return True  # The language reference lets a pass drop any metadata that it does not know.
    if is_added and placed.name in BY_BODY and placed.site.endswith("-function"):
        return BY_BODY[placed.name](*_annotated_function(placed))
    match treatment(placed.name):
        case Treatment.HARMLESS:
            return True
        case Treatment.DROPPABLE:
            return not is_added
        case Treatment.MODELLED:
            return placed.name not in _BINDS_BOTH and is_added == (placed.name == _PERMISSION)
    return False


def _annotated_function(placed):
    module = Module.of(placed.annotated)
    return module.function("@f"), module
