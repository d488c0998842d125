"""Maps, streams and reductions over two devices."""

import itertools
import operator

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import cotenant


@pytest.fixture(scope="module")
def sine():
    source = (ROOT / "examples/farm/kernels.c").read_text()
    # The fake driver's compiler builds for the CPU.
    return cotenant.add_kernel(source, language=["c", "cuda"], name="sine")


@pytest.mark.parametrize("length", [0, 1, 4095, 4096, 4097, 3_000_001])
def test_a_map_of_any_length_is_in_order(sine, length):
    x = np.linspace(0, 100, length)
    assert_allclose(cotenant.farm(sine, x), np.sin(x), atol=1e-12)


def test_shares_tell_who_did_what(sine):
    farm = cotenant.Farm(sine)
    farm.map(np.zeros(4096 * 1000))
    assert [share.device for share in farm.shares] == ["gpu0", "cpu"]
    assert sum(share.groups for share in farm.shares) == 1000

    farm = cotenant.Farm(sine, ["cpu"])
    farm.map([1])
    assert [(share.device, share.groups) for share in farm.shares] == [("cpu", 1)]


def test_the_dft_is_numpys(sine):
    signal = np.random.default_rng(1).normal(size=777)
    spectrum = cotenant.farm("dft", signal, np.arange(777))
    assert_allclose(spectrum.view(complex).ravel(), np.fft.fft(signal), atol=1e-8)


def test_a_stream_may_fill_one_array_again_and_again():
    def batches():
        x = np.empty(3000, np.int32)
        for i in range(300):
            x[:] = i
            yield x[: i * 10], x[: i * 10]

    results = list(cotenant.farm("vadd", batches()))
    assert len(results) == 300
    for i, result in enumerate(results):
        assert_array_equal(result, np.full(i * 10, 2 * i))


def test_an_endless_stream_is_read_only_a_little_ahead_and_can_be_left(sine, eventually):
    read = itertools.count()
    results = cotenant.farm(sine, (np.full(2**17, next(read)) for _ in itertools.count()))
    for i in range(100):
        assert next(results)[0] == pytest.approx(np.sin(i))
    results.close()
    assert next(read) <= 100 + 33
    eventually(lambda: not cotenant.jobs())


def test_results_before_a_bad_batch_are_not_lost(sine):
    results = cotenant.farm(sine, iter([[0.0], [0.0, 0.0], "three", [0.0]]))
    assert [len(next(results)), len(next(results))] == [1, 2]
    with pytest.raises(cotenant.InvalidError, match="'x' holds text"):
        next(results)


@pytest.mark.parametrize("fold", [np.subtract, operator.sub])
def test_a_reduction_folds_from_the_left(fold):
    x = np.arange(5000, dtype=np.int32)
    expected = -2 * int(x.sum())
    assert cotenant.farm("vadd", x, x, reduce=fold) == expected
    parts = np.split(x, [0, 7, 7, 3000])
    assert cotenant.farm("vadd", zip(parts, parts, strict=True), reduce=fold) == expected


def test_nothing_reduces_to_the_folds_identity(sine):
    assert cotenant.farm(sine, [], reduce=np.add) == 0
    with pytest.raises(cotenant.InvalidError, match="nothing to reduce"):
        cotenant.farm(sine, iter([]), reduce=max)


def test_the_example_prints_what_it_promises(python):
    output = python("examples/farm/farm.py").communicate(timeout=120)[0]
    assert (
        output
        == "the tone is at 440\nthe book is worth 1045058\nthe area under a sine's arch is 2\n"
    )
