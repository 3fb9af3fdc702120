"""Finds what repeats in a graph, so that it is compiled once.

A model whose matmuls are all fused is one long region, which is cut into its layers. An optimizer
is one small region for each tensor, and those are written with a dynamic length.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import fx

from .layout import layout_of, size_in_bytes
from .nodes import is_library_work, name_of, operator_of, signature, tensors_of
from .partition import Group

LEAST_REPEATS = 3
# A plan serves lengths within 16 times of the one that it was made for. These are odd, so that
# it assumes no divisibility.
TYPICAL_LENGTHS = 17, 4097, 2**20 - 1, 2**28 - 257
LONGEST_BATCHED, BATCH = 16 * 4097, 8


def into_layers(region: Group, users: Callable[[fx.Node], Iterable[fx.Node]]) -> list[Group]:
    """Only a layer with a product is cut out, since a kernel ends there in any case."""
    products = [at for at, node in enumerate(region) if is_library_work(node)]
    if len(products) < LEAST_REPEATS:
        return [region]
    kinds = [signature(node) for node in region]
    middle = products[len(products) // 2]
    periods = [abs(at - middle) for at in products if at != middle and kinds[at] == kinds[middle]]
    stretches = [(*_stretch(kinds, middle, period), period) for period in sorted(set(periods))]
    stretches = [each for each in stretches if each[1] - each[0] >= LEAST_REPEATS * each[2]]
    if not stretches:
        return [region]
    start, end, period = max(stretches, key=lambda each: each[1] - each[0] - each[2])

    # Each layer starts where the fewest bytes cross.
    places = {node: at for at, node in enumerate(region)}
    last_use = {n: max((places.get(user, 0) for user in users(n)), default=0) for n in region}

    def crossing(cut: int) -> int:
        live = (node for node in region[:cut] if last_use[node] >= cut)
        return sum(size_in_bytes(tensor) for node in live for tensor in tensors_of(node))

    starts = (at for at in range(start, start + period) if name_of(region[at]) != "getitem")
    first = min(starts, key=lambda at: crossing(at + period))
    cuts = [0, *range(first, end + 1, period), len(region)]
    pieces = [region[a:b] for a, b in itertools.pairwise(cuts) if a < b]
    are_whole = all(set(piece).issuperset(map(operator_of, piece)) for piece in pieces)
    return pieces if are_whole else [region]


def _stretch(kinds: list[str], inside: int, period: int) -> tuple[int, int]:
    """The longest that has this period, around that place."""
    start = end = min(inside, len(kinds) - period)
    while start > 0 and kinds[start - 1] == kinds[start - 1 + period]:
        start -= 1
    while end + period < len(kinds) and kinds[end] == kinds[end + period]:
        end += 1
    return start, end + period


def flat_length(region: Group) -> int | None:
    """The number of elements, if it is elementwise over tensors that all lie alike, and scalars."""
    if not all(map(_is_elementwise, region)):
        return None
    tensors = [tensor for node in _vectors(region) for tensor in tensors_of(node)]
    if not tensors or any(not isinstance(n, int) for t in tensors for n in (*t.shape, *t.stride())):
        return None
    layouts = {(tensor.shape, layout_of(tensor)) for tensor in tensors}
    (shape, layout), *others = layouts
    return shape.numel() if not others and layout.is_dense and not layout.repeated else None


def _vectors(region: Group) -> set[fx.Node]:
    nodes = {each for node in region for each in (node, *node.all_input_nodes)}
    return {node for node in nodes if any(tensor.ndim for tensor in tensors_of(node))}


def _is_elementwise(node: fx.Node) -> bool:
    is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
    return is_pointwise or name_of(node) in ("copy", "copy_", "_to_copy", "prims.fma")


def typical_length(length: int) -> int:
    return next((each for each in TYPICAL_LENGTHS if length <= 16 * each), TYPICAL_LENGTHS[-1])


def into_batches(regions: list[Group], kind_of: Callable[[Group], object]) -> list[list[Group]]:
    """Of those regions that are worth a dynamic length. Short ones of one kind share a launch."""
    flat = [(region, length) for region in regions if (length := flat_length(region))]
    recipes = [tuple(node.target for node in region) for region, _ in flat]
    lengths: dict[object, set[int]] = defaultdict(set)
    for recipe, (_, length) in zip(recipes, flat, strict=True):
        lengths[recipe].add(length)
    counts = Counter(recipes)
    sharers = Counter(each for region, _ in flat for each in _vectors(region))
    batches: list[list[Group]] = []
    waiting: dict[object, list[Group]] = defaultdict(list)
    for recipe, (region, length) in zip(recipes, flat, strict=True):
        if counts[recipe] < BATCH:
            continue
        # A tensor has one length, so two regions that share it cannot each have their own.
        if length <= LONGEST_BATCHED and all(sharers[each] == 1 for each in _vectors(region)):
            key = kind_of(region), typical_length(length)
            waiting[key].append(region)
            if len(waiting[key]) == BATCH:
                batches.append(waiting.pop(key))
        elif len(lengths[recipe]) >= LEAST_REPEATS:
            batches.append([region])
    for rest in waiting.values():
        is_varied = len(lengths[tuple(node.target for node in rest[0])]) >= LEAST_REPEATS
        batches += [[region] for region in rest if is_varied]
    return batches
