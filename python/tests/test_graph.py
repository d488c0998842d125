import re

import numpy as np
import pytest

import cotenant

HALVE = """
COTENANT_KERNEL(halve, "in i32 x[n<=64], out i32 half[n]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    if (COTENANT_ARG(const int32_t, 0)[i] % 2 != 0) COTENANT_FAIL(9);
    COTENANT_ARG(int32_t, 1)[i] = COTENANT_ARG(const int32_t, 0)[i] / 2;
  }
}
COTENANT_KERNEL(bump, "inout i32 values[n<=64], const i32 amount") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    COTENANT_ARG(int32_t, 0)[i] += *COTENANT_ARG(const int32_t, 1);
  }
}
"""


@pytest.fixture(scope="module")
def halve():
    return cotenant.add_kernel(HALVE, language=["c", "cuda"], name="halve")


def test_a_pipeline_gives_what_its_calls_do_and_keeps_data_on_the_card():
    gaussian, sobel = cotenant.kernel("gaussian"), cotenant.kernel("sobel")
    frames = np.random.default_rng(1).integers(0, 40, (2, 3, 128, 128), np.uint8)
    edges = cotenant.pipeline(gaussian, sobel)
    assert edges.home("value_1") == "gpu0"
    np.testing.assert_array_equal(edges(frames), sobel(gaussian(frames)))
    assert edges(frames[0, 0].T).shape == (128, 128)


def test_constants_and_inout_flow_and_rows_stay_groups(halve):
    assert cotenant.pipeline(halve, (cotenant.kernel("bump"), 3), halve)([2, 10]).tolist() == [2, 4]
    assert cotenant.pipeline(cotenant.kernel("sort"))([[4, 3], [2, 1]]).tolist() == [[3, 4], [1, 2]]


def test_the_source_is_held_back_and_a_stream_can_be_left(halve):
    read = []
    quarter = cotenant.pipeline(halve, halve, depth=2)
    source = (read.append(n) or np.full(n + 1, 4 * n) for n in range(10**9))
    for n, result in zip(range(30), quarter.stream(source), strict=False):
        assert result.tolist() == [n] * (n + 1)
        assert len(read) <= n + 2
    assert quarter([8]).tolist() == [2]


def test_a_failure_reaches_only_its_dependants(halve):
    graph = cotenant.Graph("x", ["sum", "twice"])
    graph.add(cotenant.kernel("vadd"), a="half", b=[100], sum="sum")
    graph.add(halve, "x", "half").add(cotenant.kernel("vadd"), "x", "x", "twice")
    bad, good = graph.items([[3], [4]])
    assert isinstance(bad.error, cotenant.KernelFailedError)
    assert "stage 0 (vadd) did not run, as stage 1 (halve) failed" in str(bad.outputs["sum"])
    assert bad.outputs["twice"].tolist() == [6]
    assert [one.tolist() for one in good.result()] == [[102], [8]]
    with pytest.raises(cotenant.KernelFailedError, match="code 9"):
        graph([3])


def test_bad_graphs_and_inputs_are_refused_after_the_results_before(halve):
    with pytest.raises(cotenant.InvalidError, match="cycle"):
        cotenant.Graph([], "a").add(halve, "a", "b").add(halve, "b", "a").check()
    with pytest.raises(cotenant.InvalidError, match="must write one"):
        cotenant.pipeline(cotenant.kernel("vadd"))
    with pytest.raises(TypeError, match="writes 'half'"):
        cotenant.Graph("x", "y").add(halve, "x")
    results = cotenant.pipeline(halve).stream([[2], [2.5]])
    assert next(results).tolist() == [1]
    with pytest.raises(cotenant.InvalidError, match="argument 'x'"):
        next(results)


def test_a_late_item_is_dropped(endless):
    (item,) = cotenant.Graph([], [], deadline_s=0.05, drop_late=True).add(endless).items([()])
    assert item.late
    assert item.latency_s >= 0.05
    assert isinstance(item.error, cotenant.JobCancelledError)


def test_a_job_says_which_variant_it_got():
    source = 'COTENANT_KERNEL(which, "out i32 y") { *COTENANT_ARG(int32_t, 0) = N; }'
    for label, number in ("one", 1), ("two", 2):
        cotenant.add_kernel(source, flags=f"-DN={number}", variant=label)
    job = cotenant.kernel("which:two").submit()
    assert job.result() == 2
    assert (job.info.device, job.info.variant) == ("cpu", "two")


def test_the_example_finds_the_squares_edges(python):
    output, _ = python("examples/graphs/edges.py").communicate()
    assert re.search(r"Sobel, frame 2: 2[56]\d edge", output)
    assert re.search(r"Canny, frame 2: 5[01]\d edge", output)
