import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

from pipeline.models.trees import Trees


def fitted(seed, **options):
    random = np.random.default_rng(seed)
    matrix = sparse.random_array((400, 30), density=0.2, format="csr", dtype=np.float32, rng=random)
    forest = RandomForestClassifier(7, random_state=seed, **options)
    return forest.fit(matrix[:200], random.integers(2 + seed, size=200), random.random(200)), matrix


@pytest.mark.parametrize("options", [{}, {"max_depth": 3}, {"min_samples_leaf": 500}])
@pytest.mark.parametrize("seed", range(3))
def test_they_vote_as_the_forest_does(seed, options):
    forest, matrix = fitted(seed, **options)
    (trees := Trees.load(Trees.of(forest).dump())).check(matrix.shape[1])
    assert np.allclose(trees.votes(matrix), forest.predict_proba(matrix), rtol=0, atol=1e-12)


def test_a_damaged_forest_of_format_1_is_refused():
    forest, _ = fitted(0)
    forest.estimators_[1].tree_.children_right[0] = 10**7
    with pytest.raises(ValueError, match="outside"):
        Trees.of(forest)


def test_trees_for_another_vocabulary_are_refused():
    forest, matrix = fitted(0)
    with pytest.raises(ValueError, match="another vocabulary"):
        Trees.of(forest).check(matrix.shape[1] + 1)
