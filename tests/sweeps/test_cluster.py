"""The same sweep on a local Dask cluster of processes."""

import os

import numpy as np
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

from blocks import Block, FirstOrderFilter, Input, Output, WhiteNoise
from diagrams import Diagram, Metric, grid, rms, sweep


def test_a_cluster_gives_the_same_results_though_a_worker_dies(tmp_path):
    class Guard(Block):  # as in a user's script, the workers cannot import it
        u = Input()
        y = Output()

        def equations(self, s):
            s.require(s.u < 4, "Too high.")
            s.y = s.u

    here, death = os.getpid(), tmp_path / "death"
    calls = []

    def last(time, y):
        calls.append(None)
        if os.getpid() != here and len(calls) > 30 and not death.exists():
            death.touch()
            os._exit(1)
        return y[-1]

    noisy = Diagram("noisy")
    lag = noisy.add("lag", FirstOrderFilter())
    noisy.connect(noisy.add("noise", WhiteNoise()).y, lag.u)
    noisy.connect(lag.y, noisy.add("guard", Guard()).u)
    cases = grid({"lag.T": np.linspace(0.05, 1, 20)}, seed=range(20))
    options = {
        "solver": "rk4",
        "step": 0.01,
        "record": "lag.y",
        "metrics": [rms("lag.y"), Metric(last, "lag.y")],
    }
    local = sweep(noisy, cases, stop=1, **options)
    calls.clear()
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        remote = sweep(noisy, cases, stop=1, client=client, **options)
    assert death.exists()
    assert 0 < len(local.failures) < local.count
    assert remote.failures == local.failures
    for name in local:
        assert_array_equal(remote[name], local[name])
