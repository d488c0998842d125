"""Kernels as functions: what they take, convert, refuse and return."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cotenant

TYPES = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"]

COPY = """
COTENANT_KERNEL(copy_{type}, "in {type} x[n<=5], out {type} y[n]") {{
  __builtin_memcpy(COTENANT_ARG(char, 1), COTENANT_ARG(char, 0), COTENANT_COUNT(0) * {bytes});
}}
"""

SCALE = """
COTENANT_KERNEL(scale, "const f32 by, inout f32 x[n<=4], out i32 signs[n]") {
  float* x = COTENANT_ARG(float, 1);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    x[i] *= *COTENANT_ARG(const float, 0);
    COTENANT_ARG(int32_t, 2)[i] = x[i] < 0;
  }
}
"""


@pytest.fixture(scope="module")
def copy():
    source = "".join(COPY.format(type=name, bytes=int(name[1:]) // 8) for name in TYPES)
    cotenant.add_kernel(source, name="copy_i8")
    return {name: cotenant.kernel(f"copy_{name}") for name in TYPES}


@pytest.fixture(scope="module")
def scale():
    return cotenant.add_kernel(SCALE)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("shape", [0, 1, 2, 1000, 100_001, (7, 33), (2, 3, 5), (0, 4), (4, 0)])
def test_sort_is_numpys(device, shape):
    x = np.random.default_rng(1).normal(size=shape)
    x.flat[1::7] = np.nan
    x.flat[2::9] = -np.inf
    result = cotenant.kernel("sort").options(device=device)(x)
    assert result.shape == x.shape
    assert_array_equal(result, np.sort(x))


def test_fixed_slices_keep_their_axes():
    a, b = np.random.default_rng(2).integers(-9, 9, (2, 3, 32, 32))
    matmul = cotenant.kernel("matmul")
    assert_array_equal(matmul(a, b), a @ b)
    assert_array_equal(matmul(a[0].T, b=b[0]), a[0].T @ b[0])
    assert matmul(a.ravel(), b.ravel()).size == a.size


def edge_values(dtype):
    if dtype.kind == "f":
        return [
            0.5,
            -1,
            127,
            128,
            2**24,
            2**31,
            2**32,
            2**63,
            2**64,
            0.1,
            np.finfo(dtype).max,
            np.inf,
        ]
    limits = np.iinfo(dtype)
    around = [
        sign * 2**bits + off
        for bits in (0, 7, 8, 15, 24, 31, 53, 63)
        for sign in (1, -1)
        for off in (-1, 0, 1)
    ]
    return [value for value in [*around, limits.max] if limits.min <= value <= limits.max]


def holds_exactly(dtype, value):
    if dtype.kind == "f":
        with np.errstate(all="ignore"):
            return dtype.type(value).item() == value
    return np.iinfo(dtype).min <= value <= np.iinfo(dtype).max and value == int(value)


@pytest.mark.parametrize("target", TYPES)
def test_a_value_is_converted_exactly_or_refused(copy, target):
    wanted = copy[target].parameters[0].dtype
    for source in (kernel.parameters[0].dtype for kernel in copy.values()):
        for value in edge_values(source):
            given = np.array([value], source)
            if holds_exactly(wanted, given.item()):
                assert copy[target](given).item() == given.item()
            else:
                with pytest.raises(cotenant.InvalidError, match="argument 'x'"):
                    copy[target](given)


def test_any_layout_reads_like_a_plain_one(copy):
    plain = np.arange(24, dtype=np.int32)
    unaligned = np.frombuffer(b"\0" + plain.tobytes(), np.int32, offset=1)
    turned = plain.reshape(4, 6).T
    repeated = np.broadcast_to(plain[:3], (4, 3))
    for given in [
        plain[::-2],
        turned,
        plain.astype(">i4"),
        unaligned,
        repeated,
        plain > 3,
        range(5),
        (1, 2),
    ]:
        assert_array_equal(copy["i32"](given), np.asarray(given))
    assert bytes(copy["u8"](b"text")) == b"text"
    assert copy["u64"]([1, 2**64 - 1]).tolist() == [1, 2**64 - 1]
    assert copy["f32"]([0.1])[0] == np.float32(0.1)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("12", "text"),
        ([1, None], "NoneType"),
        ([[1, 2], [3]], "different lengths"),
        (np.array([1j]), "complex"),
        (np.ma.array([1, 2], mask=[0, 1]), "masked"),
        ([2**70], "64 bits"),
        ([1, 2.5], r"2\.5 at \[1\]"),
        ([np.nan], "nan"),
    ],
)
def test_what_is_no_number_is_refused_by_name(copy, given, words):
    with pytest.raises(cotenant.InvalidError, match=f"'copy_i32': argument 'x'.*{words}"):
        copy["i32"](given)


def test_wrong_shapes_are_refused_by_name():
    with pytest.raises(ValueError, match=r"'a' has the shape \(64, 16\)"):
        cotenant.kernel("matmul")(np.zeros((64, 16)), np.zeros((32, 32)))
    with pytest.raises(ValueError, match=r"'b' has the shape \(3, 2\)"):
        cotenant.kernel("vadd")(np.zeros((2, 3)), np.zeros((3, 2)))
    with pytest.raises(ValueError, match=r"b\[n<=1024\]' makes n 3"):
        cotenant.kernel("vadd")([1, 2], [1, 2, 3])


def test_written_arguments_are_the_callers_arrays(scale):
    whole = np.arange(-6, 6, dtype=np.float32)
    signs = np.empty(6, np.int32)
    x = whole[::2]
    returned = scale(-2, x, signs=signs)
    assert returned[0] is x and returned[1] is signs
    assert whole.tolist() == [12, -5, 8, -3, 4, -1, 0, 1, -4, 3, -8, 5]
    assert signs.tolist() == [0, 0, 0, 0, 1, 1]
    assert cotenant.kernel("empty")() is None

    frozen = np.frombuffer(bytes(8), np.float32)
    for given, words in [([1.0], "NumPy array"), (np.zeros(2), "float32"), (frozen, "read-only")]:
        with pytest.raises(cotenant.InvalidError, match=f"'x' is written.*{words}"):
            scale(2, given)


def test_a_wrong_call_shows_the_signature(scale):
    x = np.zeros(2, np.float32)
    for args, named in [
        ((1,), {}),
        ((1, x, x, x), {}),
        ((1, x), {"by": 2}),
        ((1, x), {"device": "cpu"}),
    ]:
        with pytest.raises(TypeError, match="const f32 by"):
            scale(*args, **named)
    for option, value in [
        ("groups", -1),
        ("priority", 0.5),
        ("deadline_s", np.nan),
        ("redundancy", 4),
    ]:
        with pytest.raises(cotenant.InvalidError, match=option):
            scale.options(**{option: value})


def test_shared_arrays_are_used_in_place(gated, eventually):
    flags = cotenant.array([1, 0], np.int32)
    job = gated.submit(flags[:1], flags[1:])
    eventually(lambda: flags[1] == 1)
    assert not job.done()
    flags[0] = 0
    assert np.shares_memory(job.result(60), flags)


def test_an_array_outlives_its_client():
    with cotenant.Client() as client:
        kept = client.array([3, 1, 2])[1:]
        sort = client.kernel("sort")
    with pytest.raises(cotenant.InvalidError, match="closed"):
        sort(kept)
    del client, sort
    gc.collect()
    assert cotenant.kernel("sort")(kept).tolist() == [1, 2]


def test_a_device_array_stays_there_until_it_is_downloaded():
    client = cotenant.client()
    ones = client.device_array(np.ones(9, np.int32), device="gpu")
    sums = client.device_array(np.zeros(9, np.int32), device="gpu")
    client.kernel("vadd")(ones, ones, sums)
    assert not sums.any()
    assert client.download(sums).tolist() == [2] * 9


def test_failures_have_their_own_exceptions(tmp_path):
    with pytest.raises(cotenant.NotFoundError, match="srot"):
        cotenant.kernel("srot")
    with pytest.raises(cotenant.NoDaemonError, match="cotenant up"):
        cotenant.Client(tmp_path / "none")
    with pytest.raises(cotenant.LimitError):
        cotenant.zeros(2**50)
    with pytest.raises(cotenant.KernelFailedError, match="3"):
        cotenant.kernel("sort")(np.zeros(2**20 + 1))
    crash = cotenant.add_kernel('COTENANT_KERNEL(crash, "") { __builtin_trap(); }')
    with pytest.raises(cotenant.KernelFailedError, match="crash"):
        crash()
    assert cotenant.kernel("sort")([2, 1]).tolist() == [1, 2]
