"""Cuts a graph into regions, each of which can become one call without forming a cycle.

A node's stage is the number of PyTorch's operators on the longest path to it. A region is a
connected set of fusible nodes of one stage: a path that leaves it passes one of PyTorch's
operators, and so can only come back at a later stage. A region then moves to the stage of its
first user if that user is fusible, so that what can be computed early, such as an activation that
the backward pass recomputes, is computed where it is needed.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator

from torch import fx

Group = list[fx.Node]


class Partition:
    """`views` belong to no region, and are looked through.

    A node in `waits` comes after the nodes that it lists, or shares their region.
    """

    def __init__(
        self,
        graph: fx.Graph,
        fusible: set[fx.Node],
        views: set[fx.Node],
        waits: dict[fx.Node, list[fx.Node]],
    ) -> None:
        self._place = {node: place for place, node in enumerate(graph.nodes)}
        self._fusible, self._views = fusible, views
        self._waits = waits
        self._waiting: dict[fx.Node, list[fx.Node]] = defaultdict(list)
        for node, earlier in waits.items():
            for each in earlier:
                self._waiting[each].append(node)
        self._stage: dict[fx.Node, int] = {}
        for node in graph.nodes:
            stage = max((self._stage[each] for each in self._needs(node)), default=0)
            is_free = node in fusible or node in views or node.op != "call_function"
            self._stage[node] = stage if is_free and node.op != "output" else stage + 1

    def regions(self) -> list[Group]:
        for group in sorted(self._connected(), key=lambda group: -self._stage[group[0]]):
            self._move_to_first_user(group)
        return self._connected()

    def stage(self, group: Group) -> int:
        """Regions of one stage do not depend on each other."""
        return self._stage[group[0]]

    def users(self, node: fx.Node) -> Iterator[fx.Node]:
        for user in node.users:
            if user in self._views:
                yield from self.users(user)
            else:
                yield user

    def schedule(self, regions: Iterable[Group]) -> list[Group]:
        """Each region, and each other node alone, as near to the graph's order as can be."""
        groups = {node: [node] for node in self._place}
        groups.update((node, region) for region in regions for node in region)
        # A view between two members comes after their region, which needs only what it views.
        waits_for: dict[fx.Node, set[fx.Node]] = defaultdict(set)
        wakes: dict[fx.Node, set[fx.Node]] = defaultdict(set)
        for node, group in groups.items():
            for needed in self._needs(node) if len(group) == 1 else self._sources(node):
                if groups[needed] is not group:
                    waits_for[group[-1]].add(groups[needed][-1])
                    wakes[groups[needed][-1]].add(group[-1])
        nodes = list(self._place)
        ready = [
            i for i, node in enumerate(nodes) if groups[node][-1] is node and not waits_for[node]
        ]
        order = []
        while ready:
            done = nodes[heapq.heappop(ready)]
            order.append(groups[done])
            for waiting in wakes[done]:
                waits_for[waiting].remove(done)
                if not waits_for[waiting]:
                    heapq.heappush(ready, self._place[waiting])
        return order

    def _needs(self, node: fx.Node) -> list[fx.Node]:
        return [*node.all_input_nodes, *self._waits.get(node, ())]

    def _followers(self, node: fx.Node) -> list[fx.Node]:
        return [*self.users(node), *self._waiting.get(node, ())]

    def _sources(self, node: fx.Node) -> Iterator[fx.Node]:
        for source in self._needs(node):
            if source in self._views:
                yield from self._sources(source)
            else:
                yield source

    def _connected(self) -> list[Group]:
        groups, seen = [], set()
        for first in self._place:
            if first not in self._fusible or first in seen:
                continue
            seen.add(first)
            group = [first]
            for node in group:
                for other in (*self._sources(node), *self._followers(node)):
                    joins = other in self._fusible and self._stage[other] == self._stage[first]
                    if joins and other not in seen:
                        seen.add(other)
                        group.append(other)
            groups.append(sorted(group, key=self._place.__getitem__))
        return groups

    def _move_to_first_user(self, group: Group) -> None:
        users = {user for node in group for user in self._followers(node)}.difference(group)
        first = min((self._stage[user] for user in users if user in self._fusible), default=None)
        others = (user for user in users if user not in self._fusible and user.op != "output")
        if first is not None and all(first < self._stage[user] for user in others):
            self._stage.update(dict.fromkeys(group, first))
