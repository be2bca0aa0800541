from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp

from mltc_toolkit.core.algebra.matrices import csr, parts
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers import dual_encoder, embedding_kernels
from mltc_toolkit.learners.solvers.dual_encoder import (
    SCALE,
    Assignments,
    DualEncoder,
    draw_batch,
    gradient_of,
)

LABELS, SUBWORDS = 12, 60


@pytest.fixture(scope="module")
def examples():
    """Label i is named by subword i, and its documents have subword 12 + i, amid noise."""
    random = np.random.default_rng(0)
    assigned = random.random((200, LABELS)) < 0.15
    bags = np.hstack((0 * assigned, assigned, random.random((200, 36)) < 0.1))
    names = np.tile(np.eye(LABELS, SUBWORDS, dtype=np.float32), (2, 1))
    return Assignments(
        documents=sparse.csr_array(100 * bags.astype(np.uint8)),
        assigned=sparse.csr_array(assigned.astype(np.float32)),
        rejected=sparse.csr_array((200, LABELS)),
        names=sparse.csr_array(names),
        name_offsets=np.arange(LABELS + 1),
        popularity=assigned.sum(axis=0),
        bag_rows=np.arange(200),
    )


def trained(examples, **settings):
    encoder = DualEncoder.random(SUBWORDS, 32, seed=0).with_owners(np.arange(LABELS))
    return encoder.trained(examples, np.tile(np.arange(200), 8), Settings(**settings))


def loss(batch, table):
    vectors = csr(*batch.bags, len(table)) @ table
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-30)
    priors = batch.positives.toarray()
    total = 0
    for scores, own in zip(SCALE * vectors @ vectors[len(priors) :].T, priors, strict=False):
        rivals = (scores + np.log(batch.negative_weights))[own == 0]
        true = scores[own > 0] + np.log(own[own > 0])
        total += sum(logsumexp([score, *rivals]) - score for score in true) / max(1, len(true))
    return total


def dense_gradient(batch, table, quantum):
    rows, uses, slopes = gradient_of(batch, table.astype(np.float32), quantum)
    gradient = np.zeros_like(table)
    gradient[rows] = SCALE * (csr(*uses, len(slopes)) @ slopes)
    return gradient


def test_sampling_the_small_gradients_hardly_turns_the_whole(examples):
    random = np.random.default_rng(1)
    table = random.normal(size=(SUBWORDS + LABELS, 16))
    batch = draw_batch(examples, np.arange(200), SUBWORDS + np.arange(LABELS), random)
    exact, sampled = (dense_gradient(batch, table, quantum) for quantum in (0.0, 1 / 64))
    assert 0 < np.linalg.norm(sampled - exact) < 0.05 * np.linalg.norm(exact)


def test_the_gradient_is_that_of_finite_differences(examples):
    random = np.random.default_rng(1)
    table = random.normal(size=(SUBWORDS + LABELS, 16))
    batch = draw_batch(examples, np.arange(10), SUBWORDS + np.arange(LABELS), random)
    gradient = dense_gradient(batch, table, quantum=0.0)
    assert gradient[SUBWORDS:].any()
    for _ in range(10):
        step = 1e-5 * random.normal(size=table.shape)
        change = (loss(batch, table + step) - loss(batch, table - step)) / 2
        assert (gradient * step).sum() == pytest.approx(change, rel=1e-3)


def test_dropout_keeps_the_expected_weights_and_never_empties_a_bag():
    bag = parts(sparse.csr_array([[0.02, 0.1, 0.9], [0.001, 0, 0]]))
    kept = csr(*embedding_kernels.dropout(bag, np.zeros(20_000, int), 0.8, 0.1, 7), 3).toarray()
    assert (kept > 0).mean(axis=0) == pytest.approx([0.2, 0.8, 0.8], abs=0.04)
    assert kept.mean(axis=0) == pytest.approx([0.02, 0.1, 0.9], rel=0.06)
    assert np.diff(embedding_kernels.dropout(bag, np.ones(50, int), 0.8, 0.1, 7)[0]).all()


def test_it_learns_which_subwords_go_with_which_names(examples):
    encoder = trained(examples)
    subwords = encoder.embed(sparse.eye_array(2 * LABELS, SUBWORDS, format="csr"))
    subwords /= np.linalg.norm(subwords, axis=1, keepdims=True)
    assert (subwords[LABELS:] @ subwords[:LABELS].T).argmax(axis=1).tolist() == list(range(LABELS))


def test_the_seed_decides_the_result_and_the_cores_do_not(examples, monkeypatch):
    monkeypatch.setattr(dual_encoder, "_batching", lambda documents: (16, 4))
    one, three = trained(examples, jobs=1), trained(examples, jobs=3)
    assert np.array_equal(one.table, three.table) and np.array_equal(one.scales, three.scales)
    assert not np.array_equal(one.table, trained(examples, seed=1).table)


def test_a_rejected_label_moves_away_while_the_subwords_stay(examples):
    encoder = trained(examples)
    row = examples.assigned[:, [0]].toarray().argmax()
    verdict = replace(
        examples,
        bag_rows=np.array([row]),
        assigned=sparse.csr_array(np.eye(1, LABELS, 5)),
        rejected=sparse.csr_array(np.eye(1, LABELS, 0)),
    )
    after = encoder.trained(verdict, np.zeros(8, int), Settings(), subwords_move=False)
    document = encoder.embed(verdict.documents[[row]])[0]
    moves = (after.own_vectors(slice(None)) - encoder.own_vectors(slice(None))) @ document
    assert moves[0] < 0 < moves[5]
    assert np.array_equal(after.table[:SUBWORDS], encoder.table[:SUBWORDS])


def test_labels_keep_their_own_vectors_when_others_come_and_go(examples):
    encoder = trained(examples)
    own = encoder.with_owners(np.array([3, 7, 40])).own_vectors(slice(None))
    assert np.array_equal(own[:2], encoder.own_vectors(slice(None))[[3, 7]])
    assert own[:2].any(axis=1).all() and not own[2].any()
