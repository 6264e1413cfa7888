"""A forest's trees as plain arrays.

scikit-learn keeps a number for every node and class, nearly all of them 0. With many classes that
takes gigabytes, and far longer to load than to use.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipeline.models.compiling import compiled
from pipeline.models.kind import Files, pack, unpack

_LEAF = -1


class Nodes(NamedTuple):
    # The number of each tree's first node. The others have a row a node.
    roots: NDArray[np.int32]
    terms: NDArray[np.int32]
    thresholds: NDArray[np.float64]
    # Where a text goes if the term's weight is at most the threshold, and where if it is more.
    children: NDArray[np.int32]


@dataclass(frozen=True)
class Trees:
    nodes: Nodes
    # Each leaf's shares of the classes: a sparse matrix with a row a node.
    shares: Any
    # For each term, how much it does to tell the classes apart.
    importance: NDArray[np.float32]

    @classmethod
    def of(cls, forest: Any) -> "Trees":
        trees = [each.tree_ for each in forest.estimators_]
        if not all(0 < tree.node_count == tree.capacity for tree in trees):
            raise ValueError("a tree miscounts its nodes")
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]], dtype=np.int32)
        children, shares = [], []
        for root, tree in zip(roots, trees, strict=True):
            own = np.stack([tree.children_left, tree.children_right], axis=1)
            _check_paths(tree.feature, own, tree.n_features)  # The importance follows them too.
            is_leaf = own[:, :1] == _LEAF
            children.append(np.where(is_leaf, _LEAF, own + root))
            shares.append(sparse.csr_array(tree.value[:, 0] * is_leaf))
        nodes = Nodes(
            roots,
            np.concatenate([tree.feature for tree in trees], dtype=np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate(children, dtype=np.int32),
        )
        importance = forest.feature_importances_.astype(np.float32)
        return cls(nodes, sparse.vstack(shares, format="csr"), importance)

    def dump(self) -> Files:
        arrays = self.nodes._asdict() | {
            "shares": self.shares.data,
            "classes": self.shares.indices,
            "starts": self.shares.indptr,
            "shape": np.array(self.shares.shape),
            "importance": self.importance,
        }
        return {f"{name}.npy": pack(array) for name, array in arrays.items()}

    @classmethod
    def load(cls, files: Files) -> "Trees":
        def arrays(*names: str) -> tuple[NDArray[Any], ...]:
            return tuple(unpack(files[f"{name}.npy"]) for name in names)

        shape, importance = arrays("shape", "importance")
        shares = sparse.csr_array(arrays("shares", "classes", "starts"), tuple(shape))
        return cls(Nodes(*arrays(*Nodes._fields)), shares, importance)

    def check(self, term_count: int) -> None:
        """These numbers are followed unchecked, so a wrong one would crash the process."""
        roots, terms, thresholds, children = self.nodes
        nodes = self.shares.shape[0]
        fit = (terms.shape, thresholds.shape, children.shape) == ((nodes,), (nodes,), (nodes, 2))
        if not fit or not ((roots >= 0) & (roots < nodes)).all():
            raise ValueError("a tree miscounts its nodes")
        if self.importance.shape != (term_count,):
            raise ValueError("the trees are for another vocabulary")
        _check_paths(terms, children, term_count)
        self.shares.check_format()

    def votes(self, matrix: Any) -> NDArray[np.float64]:
        """Each class's mean share in the leaves that each row comes to."""
        trees = len(self.nodes.roots)
        leaves = np.empty((matrix.shape[0], trees), np.int32)
        rows = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)
        _descend(rows, np.zeros(matrix.shape[1], np.float32), tuple(self.nodes), leaves)
        reached = sparse.csr_array(
            (np.ones(leaves.size), leaves.ravel(), np.arange(0, leaves.size + 1, trees)),
            (len(leaves), self.shares.shape[0]),
        )
        return np.asarray((reached @ self.shares).toarray() / trees)


def _check_paths(terms: NDArray[Any], children: NDArray[Any], term_count: int) -> None:
    splits = np.flatnonzero(children[:, 0] != _LEAF)
    leads_on = (children[splits] > splits[:, None]) & (children[splits] < len(terms))
    if not (leads_on.all() and ((terms[splits] >= 0) & (terms[splits] < term_count)).all()):
        raise ValueError("a tree leads outside its nodes or its terms")


@compiled
def _descend(rows: Any, weights: Any, trees: Any, leaves: Any) -> None:
    """`weights` is room for one row, and all zeros."""
    starts, columns, values = rows
    roots, terms, thresholds, children = trees
    for row in range(len(leaves)):
        for entry in range(starts[row], starts[row + 1]):
            weights[columns[entry]] = values[entry]
        for tree, node in enumerate(roots):
            while children[node, 0] != _LEAF:
                # A text has few of the terms, so the processor can guess this branch.
                if weights[terms[node]] <= thresholds[node]:
                    node = children[node, 0]
                else:
                    node = children[node, 1]
            leaves[row, tree] = node
        for entry in range(starts[row], starts[row + 1]):
            weights[columns[entry]] = 0
