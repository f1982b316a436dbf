"""Every transformation. Hover, code actions, `--list`, `--apply` and the docs all read this."""

from irls.transforms import (
    break_self_loop,
    duplicate_block_checks,
    duplicate_loop_checks,
    expand_constexpr,
    extract_loop,
    extract_region,
    fold_phi,
    name_values,
    pool_allocate,
    renumber,
    specialize,
    split_gep,
    split_global,
    split_heap,
    strip_debug_info,
    upgrade,
)
from irls.transforms.base import Transformation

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
    )
}
