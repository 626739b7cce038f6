"""The float reference against the paper's equations and eigh, and the model against both."""

from dataclasses import replace

import numpy as np
import pytest
from paper import subject

from eigenlattice.demo import stock_returns
from eigenlattice.golden.eigenfilter.reference import lagged
from eigenlattice.golden.errors import InputError
from eigenlattice.golden.paper_eigenfilter.parameters import PaperParameters
from eigenlattice.golden.paper_eigenfilter.reference import annealed_rates, learn

PAPER = PaperParameters()
START = PAPER.weight_format.to_float(PAPER.initial_weights)
RETURNS = lagged(stock_returns()[:, None], 3)
WINDOWS = [RETURNS[day : day + 100] - RETURNS[day : day + 100].mean(0) for day in range(0, 940, 20)]


def worst_cosine(weights, samples):
    vectors = np.linalg.eigh(samples.T @ samples)[1].T[::-1]
    return np.abs((weights * vectors).sum(1) / np.linalg.norm(weights, axis=1)).min()


def weights_of(model):
    model.write("snapshot")
    return model.read("weights").reshape(model.parameters.components, -1)


def power_of_two_norm(w):
    return 2 ** np.floor(np.log2(np.abs(w).max(1)))


@pytest.mark.parametrize(
    ("norm", "gamma", "size"),
    [
        ("euclidean", 1, lambda w: np.linalg.norm(w, axis=1)),
        ("euclidean", 0.8, lambda w: 0.8 * np.linalg.norm(w, axis=1)),
        ("infinity", 1, lambda w: np.linalg.norm(w, np.inf, axis=1)),
        ("power-of-two", 1, power_of_two_norm),
        ("bit-shifting", 1, lambda w: np.maximum(power_of_two_norm(w), 1)),
    ],
)
def test_reference_is_equation_7_in_matrix_form(norm, gamma, size):
    rng = np.random.default_rng(0)
    samples, w, rates = rng.normal(size=(4, 5)), rng.normal(size=(3, 5)), rng.random((2, 2, 3))
    history = iter(learn(samples, w, rates, norm, gamma=gamma, every=1))
    for alpha, beta in rates:
        for x in samples:
            y = w @ x
            w = w + np.diag(alpha) @ np.outer(y, x) - np.diag(beta) @ np.tril(np.outer(y, y)) @ w
            w /= size(w)[:, None]
            np.testing.assert_allclose(next(history), w, rtol=1e-6)


@pytest.mark.parametrize("norm", ["euclidean", "bit-shifting"])
def test_the_papers_recipe_finds_unit_eigenvectors(norm):
    for window in WINDOWS:
        weights = learn(window, START, annealed_rates(PAPER), norm)[-1]
        assert worst_cosine(weights, window) >= 0.99
        np.testing.assert_allclose(np.linalg.norm(weights, axis=1), 1, atol=0.1)


@pytest.mark.parametrize(
    ("integer_bits", "fraction_bits", "gain", "bound"),
    [(40, 24, 1, 1e-4), (32, 32, 1, 1e-6), (24, 40, 1, 1e-6), (5, 20, 8, 1e-3), (4, 14, 8, 1e-2)],
)
def test_model_learns_as_floats_do(integer_bits, fraction_bits, gain, bound):
    first, final = (tuple(r / gain**2 for r in each) for each in (PAPER.rates, PAPER.final_rates))
    parameters = PaperParameters(3, 3, integer_bits, fraction_bits, 20, first, final, first, final)
    differences = []
    for window in WINDOWS:
        model = parameters.model()
        model.replay(parameters.word.quantise(window * gain), 20)
        weights = parameters.weight_format.to_float(weights_of(model))
        assert worst_cosine(weights, window) >= 0.99
        floats = learn(window, START, annealed_rates(PAPER))[-1]
        differences.append(np.abs(np.abs(weights) - np.abs(floats)).max())
    assert np.median(differences) < bound


@pytest.mark.parametrize("seed", range(12))
def test_model_equals_unbounded_integers(seed):
    rng = np.random.default_rng(seed)
    p = replace(subject.random_parameters(rng), epochs=1)
    word, f = p.word, p.fraction_bits
    samples = subject.wild(word, rng, (40, p.inputs))
    alpha, beta = (
        word.quantise(rates).astype(object)[:, None] for rates in (p.rates, p.decay_rates)
    )
    w = p.initial_weights.astype(object)
    model = p.model()

    def held(values):
        return np.clip(values, word.lowest, word.highest)

    for x, output in zip(samples.astype(object), model.stream(samples), strict=True):
        y = held((w * x >> f).sum(1, keepdims=True))
        assert output.tolist() == y.ravel().tolist()
        s = 0
        for i in range(p.components):
            s = held(s + (y[i] * w[i] >> f))
            gain, decay = held(alpha[i] * y[i] >> f), held(beta[i] * y[i] >> f)
            new = held(w[i] + held(gain * x >> f) - held(decay * s >> f))
            w[i] = np.sign(new) * (abs(new) >> max(abs(new).max().bit_length() - 1 - f, 0))
    assert weights_of(model).tolist() == w.tolist()


@pytest.mark.parametrize("epochs", [2, 3, 20, 64, 1000, 65536])
@pytest.mark.parametrize("fraction_bits", [4, 24, 53])
def test_rates_follow_a_straight_line_and_end_exactly(epochs, fraction_bits):
    p = PaperParameters(3, 3, 11, fraction_bits, epochs, final_decay_rates=(1000.0, 0.0))
    ends = [(p.rates, p.final_rates), (p.decay_rates, (1000.0, 0.0, 0.0))]
    for ramps, pair in zip(p.ramps, ends, strict=True):
        for ramp, first, final in zip(ramps, *p.word.quantise(pair).tolist(), strict=True):
            for epoch in (0, 1, epochs // 2, epochs - 1):
                rate = (ramp.start - epoch * ramp.fall) >> ramp.guard_bits
                assert abs((rate - first) * (epochs - 1) - (final - first) * epoch) < epochs - 1


def test_pieces_equal_the_whole_and_annealing_stops_at_the_last_epoch():
    samples = PAPER.word.quantise(np.tile(WINDOWS[0], (25, 1)))
    last = np.arange(len(samples)) % 100 == 99
    whole, pieces = PAPER.model(), PAPER.model()
    parts = zip(np.array_split(samples, 37), np.array_split(last, 37), strict=True)
    np.testing.assert_array_equal(
        np.concatenate([pieces.stream(*part) for part in parts]), whole.stream(samples, last)
    )
    assert whole.read("epoch") == pieces.read("epoch") == 19


def test_freeze_holds_weights_and_epoch():
    model = replace(PAPER, freeze=True).model()
    model.replay(PAPER.word.quantise(WINDOWS[0]), 3)
    np.testing.assert_array_equal(weights_of(model), PAPER.initial_weights)
    assert model.read("epoch") == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"components": 4}, "at most 3 components"),
        ({"fraction_bits": 25}, "fraction bits must be from 4 to 24"),
        ({"integer_bits": 9}, "below 256 with 9 integer bits, not 300"),
        ({"decay_rates": (-1.0,)}, "decay rates must be at least 0"),
        ({"final_rates": ()}, "number of final rates"),
        ({"epochs": 0}, "epochs must be from 1"),
        ({"weights": ((1, 2, 3),)}, "not for 3 inputs and 3 components"),
    ],
)
def test_impossible_parameters_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        replace(PAPER, **changes)
