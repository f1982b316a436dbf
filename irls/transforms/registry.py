"""Every transformation. Hover, code actions, `--list`, `--apply` and the docs all read this."""

from irls.transforms import upgrade
from irls.transforms.base import Transformation
from irls.transforms.calls import specialize
from irls.transforms.cleanups import name_values, renumber, replace_undef, strip_debug_info
from irls.transforms.memory import pool_allocate, split_global, split_heap
from irls.transforms.outlining import (
    duplicate_block_checks,
    duplicate_loop_checks,
    extract_loop,
    extract_region,
)
from irls.transforms.ssa import break_self_loop, expand_constexpr, fold_phi, split_gep

TRANSFORMATIONS: dict[str, Transformation] = {
    each.name: each
    for each in (
        fold_phi.TRANSFORMATION,
        specialize.TRANSFORMATION,
        break_self_loop.TRANSFORMATION,
        extract_loop.TRANSFORMATION,
        extract_region.TRANSFORMATION,
        duplicate_loop_checks.TRANSFORMATION,
        duplicate_block_checks.TRANSFORMATION,
        pool_allocate.TRANSFORMATION,
        split_global.TRANSFORMATION,
        split_heap.TRANSFORMATION,
        split_gep.TRANSFORMATION,
        expand_constexpr.TRANSFORMATION,
        upgrade.TRANSFORMATION,
        renumber.TRANSFORMATION,
        name_values.TRANSFORMATION,
        strip_debug_info.TRANSFORMATION,
        replace_undef.TRANSFORMATION,
    )
}
