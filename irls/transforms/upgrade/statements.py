"""The upgrades that one statement needs and can be given by itself."""

from irls.ir.old_forms import (
    OLD_LINKAGES,
    WIDE_BYTES,
    address_pointee,
    bare_attributes,
    lacking_types,
    layout_with_wide_bytes,
    pointee,
    type_node,
)
from irls.ir.operation import Operation, read_operand
from irls.ir.types import TYPE_RULES, ArrayType, StructType, Type, read_type
from irls.syntax.tree import Node
from irls.transforms.upgrade.splice import MMX, Splice, spell

_STRUCTOR_LISTS = ("@llvm.global_ctors", "@llvm.global_dtors")


def upgrade_statement(splice: Splice) -> None:
    _add_explicit_types(splice)
    _make_pointers_opaque(splice)
    _respell(splice)
    _unwrap_metadata(splice)
    if splice.statement.tokens[0] in _STRUCTOR_LISTS and splice.tree.rule == "variable":
        _add_structor_data(splice)


def _add_explicit_types(splice: Splice) -> None:
    statement = splice.statement
    for node in lacking_types(statement):
        if operand := node.child("operand"):
            pointer = read_operand(statement, operand).type
            splice.before(operand, f"{splice.spell_pointee(pointer, operand)}, ")
        elif aliasee := node.child("expression"):
            splice.before(aliasee, f"{spell(_aliased_type(splice, aliasee))}, ")
    for owner, attribute in bare_attributes(statement):
        pointer = read_type(statement, type_node(owner))
        splice.after(attribute, f"({splice.spell_pointee(pointer, attribute)})")


def alias_type(splice: Splice) -> Type | None:
    """What an alias points to, whether or not it says so."""
    statement, tree = splice.statement, splice.tree
    if stated := tree.child(*TYPE_RULES):
        return read_type(statement, stated)
    if aliasee := tree.child("expression"):
        return _aliased_type(splice, aliasee)
    return address_pointee(statement, tree, splice.types)


def _aliased_type(splice: Splice, node: Node) -> Type:
    op, types = Operation(splice.statement, node), splice.types
    if op.opcode == "getelementptr":
        target = op.stated_type or address_pointee(splice.statement, node, types)
        for index in op.operands[2:]:
            target = target and types.element(target, index.integer)
    else:
        target = op.stated_type and pointee(op.stated_type, types)
    if target is None:
        raise splice.refusal("the type of this alias cannot be told", node)
    return target


def _make_pointers_opaque(splice: Splice) -> None:
    done = -1
    for node in splice.tree.descendants("typed_pointer"):
        if node.first > done:  # It is not within the pointee of another.
            splice.replace(node, str(read_type(splice.statement, node)))
            done = node.last


def _respell(splice: Splice) -> None:
    statement, tree = splice.statement, splice.tree
    tokens = statement.tokens
    for node in tree.descendants("simple_type") if "x86_mmx" in tokens else ():
        if statement.token(node) == "x86_mmx":
            splice.replace(node, MMX)
    for node in tree.descendants("inrange"):
        if node.first == node.last:  # LLVM's bitcode reader drops it too.
            splice.remove_word(node)
    if layout := layout_with_wide_bytes(statement):
        splice.replace(layout, WIDE_BYTES.sub("i8:8", statement.token(layout)))
    for node in tree.descendants("singlethread"):
        splice.replace(node, 'syncscope("singlethread")')
    for node in tree.descendants("bare_comdat"):
        splice.replace(node, f"comdat({tokens[node.last]})")
    for node in tree.descendants("early_volatile"):
        splice.remove_word(node)
        splice.after(Node("opcode", node.last + 1, node.last + 1), " volatile")
    for node in tree.each("attribute"):
        if linkage := OLD_LINKAGES.get(statement.token(node)):
            splice.replace(node, linkage)
    for node in tree.each("late_linkage"):
        linkage = statement.token(node)
        splice.before(tree.each("ALIAS")[0], f"{OLD_LINKAGES.get(linkage, linkage)} ")
        splice.remove_word(node)
    for node in (*tree.descendants("align"), *tree.descendants("attribute")):
        if tokens[node.first] == "align" and tokens[node.last] == "0":  # It meant "by default".
            splice.remove(node.first - (tokens[node.first - 1] == ","), node.last)


def _unwrap_metadata(splice: Splice) -> None:
    for node in splice.tree.descendants("metadata_prefix"):
        splice.remove_word(node)
    # A local value was passed as metadata in a node of its own.
    for node in splice.tree.descendants("metadata_operand"):
        wrapper = node.child("tuple")
        values = wrapper.each("operand") if wrapper else []
        if wrapper and len(values) == 1 and values[0].child("local"):
            splice.replace(wrapper, splice.text_of(values[0]))


def _add_structor_data(splice: Splice) -> None:
    """An entry of `@llvm.global_ctors` once had two fields, and must now have a third."""
    array = read_type(splice.statement, type_node(splice.tree))
    if not isinstance(array, ArrayType):
        return
    entry = splice.types.resolve(array.element)
    if not isinstance(entry, StructType) or len(entry.fields) != 2:
        return
    widened = f"{{ {entry.fields[0]}, {entry.fields[1]}, ptr }}"
    splice.replace(type_node(splice.tree), f"[{array.length} x {widened}]")
    for entries in splice.tree.each("aggregate"):
        for operand in entries.each("operand"):
            splice.replace(type_node(operand), widened)
            for fields in operand.each("aggregate"):
                splice.after(fields.each("operand")[-1], ", ptr null")
