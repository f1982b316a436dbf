"""Every transformation. Hover, code actions, `--list`, `--apply` and the docs all read this."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from irls.transforms.base import Transformation

_MODULES = (
    "ssa.fold_phi",
    "calls.specialize",
    "ssa.break_self_loop",
    "outlining.extract_loop",
    "outlining.extract_region",
    "outlining.duplicate_loop_checks",
    "outlining.duplicate_block_checks",
    "memory.pool_allocate",
    "memory.split_global",
    "memory.split_heap",
    "ssa.split_gep",
    "ssa.expand_constexpr",
    "upgrade",
    "cleanups.renumber",
    "cleanups.name_values",
    "cleanups.strip_debug_info",
    "cleanups.strip_noise",
    "cleanups.replace_undef",
)
_BY_NAME = {module.rpartition(".")[2].replace("_", "-"): module for module in _MODULES}


def _added() -> Mapping[str, Transformation]:
    from irls.transforms.plugins import installed_transformations

    return installed_transformations(reserved=frozenset(_BY_NAME))


class _Registry(Mapping[str, Transformation]):
    """Each is imported when it is looked up, so `--apply` pays only for those that it names."""

    def __getitem__(self, name: str) -> Transformation:
        if name not in _BY_NAME:
            return _added()[name]
        found: Transformation = import_module(f"irls.transforms.{_BY_NAME[name]}").TRANSFORMATION
        return found

    def __iter__(self) -> Iterator[str]:
        return iter([*_BY_NAME, *_added()])

    def __len__(self) -> int:
        return len(_BY_NAME) + len(_added())


TRANSFORMATIONS: Mapping[str, Transformation] = _Registry()
