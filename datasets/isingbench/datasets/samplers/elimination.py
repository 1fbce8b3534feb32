"""Components of small treewidth: sum the spins out one by one, then draw them in the reverse order."""

from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.lanes import GOLDEN, mix, uniform
from isingbench.datasets.samplers.orders import Order


class EliminationSampler:
    """Nodes are numbered in their order. Bit b of an index to a node's table is the b-th spin of its scope."""

    def __init__(self, graph: Any, fields: Floats, nodes: Integers, order: Order) -> None:
        sequence = np.array(list(order.scopes))
        place = np.argsort(sequence)
        widths = np.array([len(scope) for scope in order.scopes.values()])
        owners = np.repeat(sequence, widths)
        members = np.array([member for scope in order.scopes.values() for member in scope])
        members = members[np.lexsort((place[members], place[owners]))]
        starts, tables = np.append(0, np.cumsum(widths)), np.append(0, np.cumsum(1 << widths))
        self._layout = starts, place[members], tables
        self._nodes = nodes[sequence]
        # A node's message goes to the first of its scope, whose own scope holds all the rest.
        parents = place[members[starts[:-2]]]
        children = np.argsort(parents, kind="stable")
        self._chances, messages = np.empty(order.entries), np.empty(order.entries)
        joint, index = np.empty(2 << widths.max()), np.empty(2 << widths.max(), np.int64)
        law = graph[owners, members], fields[sequence], not fields.any()
        _sum_out(*self._layout, *law, children, joint, index, messages, self._chances)

    def fill(self, words: Words, seeds: Words) -> None:
        _fill(*self._layout, self._chances, self._nodes, words, seeds)


@kernel
def _sum_out(
    starts: Integers,
    scopes: Integers,
    tables: Integers,
    weights: Floats,
    fields: Floats,
    symmetric: bool,
    children: Integers,
    joint: Floats,
    index: Integers,
    messages: Floats,
    chances: Floats,
) -> None:
    """Each node's chance of +1 given its scope. Messages are logarithms, so no weight is too cold."""
    taken = 0
    for node in range(len(fields)):
        # The log weight of each state of the node, in bit 0, and its scope.
        joint[0], joint[1], filled = -fields[node], fields[node], 2
        for link in range(starts[node], starts[node + 1]):
            for state in range(filled):
                term = weights[link] if state & 1 else -weights[link]
                joint[filled + state] = joint[state] + term
                joint[state] -= term
            filled *= 2
        while taken < len(children) and scopes[starts[children[taken]]] == node:
            child = children[taken]
            index[0], index[1], filled, shared = tables[child], tables[child] + 1, 2, starts[child] + 1
            for link in range(starts[node], starts[node + 1]):
                stride = 0
                if shared < starts[child + 1] and scopes[shared] == scopes[link]:
                    stride = 1 << (shared - starts[child])
                    shared += 1
                for state in range(filled):
                    index[filled + state] = index[state] + stride
                filled *= 2
            for state in range(filled):
                joint[state] += messages[index[state]] - messages[tables[child]]  # near 0, to keep its digits
            taken += 1
        for state in range((filled + 2) // 4 if symmetric else filled // 2):
            minus, plus = joint[2 * state], joint[2 * state + 1]
            odds, entry = np.exp(-abs(plus - minus)), tables[node] + state
            messages[entry] = (plus if plus > minus else minus) + np.log(1 + odds)
            chances[entry] = (1.0 if plus > minus else odds) / (1 + odds)
            if symmetric:  # without fields, flipping every spin gives the other half of the table
                mirror = tables[node + 1] - 1 - state
                messages[mirror], chances[mirror] = messages[entry], 1 - chances[entry]


@kernel
def _fill(
    starts: Integers, scopes: Integers, tables: Integers, chances: Floats, nodes: Integers, words: Words, seeds: Words
) -> None:
    states = np.empty(64, np.uint64)
    for slot in range(len(seeds)):
        seed = mix(seeds[slot] ^ mix(np.uint64(nodes[0] + 1)))
        for node in range(len(nodes) - 1, -1, -1):
            for row in range(64):
                states[row] = 0
            for link in range(starts[node + 1] - 1, starts[node] - 1, -1):
                given = words[slot, nodes[scopes[link]]]
                for row in range(64):
                    states[row] += states[row] + ((given >> np.uint64(row)) & np.uint64(1))
            counter, table, word = seed + GOLDEN * np.uint64(64 * node), np.uint64(tables[node]), np.uint64(0)
            for row in range(64):
                up = uniform(mix(counter + GOLDEN * np.uint64(row))) < chances[table + states[row]]
                word |= np.uint64(up) << np.uint64(row)
            words[slot, nodes[node]] = word
