"""A real Ray cluster on this machine, which contacts no other host."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def local_cluster(nodes, gpus=0):
    """Give a cluster's address. Each node has one core, and each but the head `gpus` GPUs."""
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        home = Path(folder)
        # Without this file Ray asks the clouds' metadata services where it runs, even with usage
        # statistics off. The temporary home also takes the cluster's token.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        (home / ".cache").symlink_to(Path.home() / ".cache")
        settings = {
            "HOME": folder,
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this means loopback only
        }
        with mock.patch.dict(os.environ, settings):
            from ray.cluster_utils import Cluster

            cluster = Cluster()
            try:
                node = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
                cluster.add_node(**node, include_dashboard=False)
                for _ in range(nodes - 1):
                    cluster.add_node(**node, num_gpus=gpus)
                yield cluster.address
            finally:
                cluster.shutdown()
