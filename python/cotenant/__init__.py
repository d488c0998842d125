"""Kernels on shared CPU, GPU and FPGA slots, as functions of NumPy arrays.

>>> cotenant.kernel("sort")([3, 1, 2])
array([1., 2., 3.])

It needs a daemon, which `cotenant up` starts. The manual's page is docs/python.md.
"""

from cotenant import _native
from cotenant._client import Client
from cotenant._default import (
    add_kernel,
    array,
    client,
    devices,
    farm,
    jobs,
    kernel,
    kernels,
    usage,
    zeros,
)
from cotenant._errors import (
    DeniedError,
    DeviceLostError,
    Error,
    InvalidError,
    JobCancelledError,
    KernelFailedError,
    LimitError,
    MismatchError,
    NoDaemonError,
    NotFoundError,
    VersionError,
)
from cotenant._farm import Farm, Share
from cotenant._graph import Graph, Item, pipeline
from cotenant._job import Job, JobInfo
from cotenant._kernel import Kernel
from cotenant._parameters import Parameter
from cotenant._program import simulate

__version__ = _native.version

__all__ = [
    "Client",
    "DeniedError",
    "DeviceLostError",
    "Error",
    "Farm",
    "Graph",
    "InvalidError",
    "Item",
    "Job",
    "JobCancelledError",
    "JobInfo",
    "Kernel",
    "KernelFailedError",
    "LimitError",
    "MismatchError",
    "NoDaemonError",
    "NotFoundError",
    "Parameter",
    "Share",
    "VersionError",
    "add_kernel",
    "array",
    "client",
    "devices",
    "farm",
    "jobs",
    "kernel",
    "kernels",
    "pipeline",
    "simulate",
    "usage",
    "zeros",
]
