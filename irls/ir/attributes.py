"""Attributes in the widest sense: also linkage, calling convention, section and alignment."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from irls.ir.effects import Effects, read_effects
from irls.ir.types import TYPE_RULES, Type, read_integer, read_type
from irls.syntax.names import unquote
from irls.syntax.statements import parse_statement
from irls.syntax.text import Span
from irls.syntax.tree import Node, Statement

LINKAGES = frozenset(
    {
        "private",
        "internal",
        "available_externally",
        "linkonce",
        "linkonce_odr",
        "weak",
        "weak_odr",
        "common",
        "appending",
        "extern_weak",
        "external",
    }
)

EXTENSION_ATTRIBUTES = ("zeroext", "signext")
#: The attributes that decide how a value is passed, on which a call and its callee must agree.
#: The `align` of a `byval` or `byref` parameter does so too. `noext` only states the default.
ABI_ATTRIBUTES = (
    *EXTENSION_ATTRIBUTES,
    "inreg",
    "byval",
    "byref",
    "inalloca",
    "preallocated",
    "sret",
    "nest",
    "swiftself",
    "swiftasync",
    "swifterror",
    "alignstack",
)

# The grammar reads `section ".text"` as two attributes.
_TAKE_A_STRING = frozenset({"section", "partition", "gc", "code_model"})


@dataclass(frozen=True, slots=True)
class Attribute:
    """Equal to another that says the same, such as `align 8` and `align(8)`."""

    statement: Statement = field(compare=False)
    node: Node = field(compare=False)
    #: The keyword; a string attribute's key with its quotes; or a group such as `#0`.
    name: str
    #: The tokens in its parentheses, or the one after it.
    words: tuple[str, ...]

    @classmethod
    def of(cls, spelling: str) -> "Attribute":
        (attribute,) = Attributes.of(spelling).values()
        return attribute

    def __str__(self) -> str:
        return self.statement.text_of(self.node)

    @property
    def span(self) -> Span:
        return self.statement.span(self.node)

    @property
    def is_group(self) -> bool:
        return self.name[0] == "#"

    @property
    def type(self) -> Type | None:
        node = self.node.child(*TYPE_RULES)
        return read_type(self.statement, node) if node else None

    @property
    def integer(self) -> int | None:
        node = self.node.child("INTEGER")
        return read_integer(self.statement.token(node)) if node else None

    @property
    def string(self) -> str | None:
        """The value of a string attribute, or the name of a section."""
        return unquote(self.words[0]) if self.words and self.words[0][0] == '"' else None


class Attributes(Mapping[str, Attribute]):
    """Attributes by name, in the order of the text. `Module.expand` looks into groups."""

    def __init__(self, attributes: Iterable[Attribute] = ()) -> None:
        self._by_name = {attribute.name: attribute for attribute in attributes}

    @classmethod
    def of(cls, spelling: str) -> "Attributes":
        statement = parse_statement(f"attributes #0 = {{ {spelling} }}")
        return read_attributes(statement, statement.tree.children)

    def __or__(self, other: "Attributes") -> "Attributes":
        """Both together. Of two with one name, the other's prevails."""
        return Attributes([*self._by_name.values(), *other._by_name.values()])

    def __getitem__(self, name: str) -> Attribute:
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def first_of(self, names: Iterable[str]) -> Attribute | None:
        return next((self[name] for name in names if name in self), None)

    def integer(self, name: str) -> int | None:
        """The number of an attribute such as `align` or `dereferenceable`."""
        return self[name].integer if name in self else None

    def string(self, name: str) -> str | None:
        return self[name].string if name in self else None

    @property
    def memory(self) -> Effects:
        """What function attributes promise. Groups must have been expanded."""
        return read_effects(self, self["memory"].words if "memory" in self else None)

    @property
    def captures_nothing(self) -> bool:
        return "nocapture" in self or ("captures" in self and self["captures"].words == ("none",))

    @property
    def range(self) -> tuple[int, int] | None:
        """The first value of a `range`, and the one after its last. It may wrap around."""
        if "range" not in self or len(words := self["range"].words) != 4:
            return None
        return read_integer(words[1]), read_integer(words[3])

    @property
    def linkage(self) -> str:
        return next((name for name in self if name in LINKAGES), "external")

    @property
    def calling_convention(self) -> str:
        for name, attribute in self.items():
            if name == "cc" or (name.startswith("cc") and name[2:].isdigit()):
                number = attribute.integer if name == "cc" else int(name[2:])
                return _CONVENTIONS.get(number or 0, f"cc {number}")
            if name.endswith(("cc", "_kernel", "_func", "_device")):
                return str(attribute)
            if name.startswith(("amdgpu_", "aarch64_")):
                return str(attribute)
        return "ccc"


#: The names of the conventions that `cc N` can stand for, in runs from the number of the first.
_CONVENTION_RUNS = {
    0: "ccc",
    8: "fastcc coldcc ghccc",
    13: """anyregcc preserve_mostcc preserve_allcc swiftcc cxx_fast_tlscc tailcc cfguard_checkcc
        swifttailcc preserve_nonecc""",
    64: """x86_stdcallcc x86_fastcallcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc msp430_intrcc
        x86_thiscallcc ptx_kernel ptx_device""",
    75: """spir_func spir_kernel intel_ocl_bicc x86_64_sysvcc win64cc x86_vectorcallcc hhvmcc
        hhvm_ccc x86_intrcc avr_intrcc avr_signalcc""",
    87: "amdgpu_vs amdgpu_gs amdgpu_ps amdgpu_cs amdgpu_kernel x86_regcallcc amdgpu_hs",
    95: "amdgpu_ls amdgpu_es aarch64_vector_pcs aarch64_sve_vector_pcs",
    100: "amdgpu_gfx",
    102: """aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x2 amdgpu_cs_chain
        amdgpu_cs_chain_preserve m68k_rtdcc graalcc""",
    110: "riscv_vector_cc aarch64_sme_preservemost_from_x1",
    112: " ".join(f"riscv_vls_cc({32 << n})" for n in range(12)),
    124: """amdgpu_gfx_whole_wave cheriot_compartmentcallcc cheriot_compartmentcalleecc
        cheriot_librarycallcc""",
}
_CONVENTIONS = {
    number: name
    for first, names in _CONVENTION_RUNS.items()
    for number, name in enumerate(names.split(), first)
}


def read_attributes(statement: Statement, nodes: Iterable[Node]) -> Attributes:
    """The attributes among the nodes."""
    found: list[Attribute] = []
    for node in nodes:
        if node.rule != "attribute":
            continue
        name, *rest = statement.tokens[node.first : node.last + 1]
        if name[0] == '"' and found and found[-1].name in _TAKE_A_STRING and not found[-1].words:
            keyword = found.pop()
            joined = Node("attribute", keyword.node.first, node.last)
            found.append(Attribute(statement, joined, keyword.name, (name,)))
            continue
        arguments = rest[1:-1] if rest[:1] == ["("] else rest[-1:]
        found.append(Attribute(statement, node, name, tuple(arguments)))
    return Attributes(found)
