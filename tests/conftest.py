import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings

from benchmarks.redis_server import RedisServer
from benchmarks.server import Server
from focused.topic.folder import Topic
from focused.training.train import train
from tests.pages import write_samples
from tests.workspace import Workspace

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A topic and its model, which workspaces copy to save training each time."""
    folder = tmp_path_factory.mktemp("trained")
    write_samples(folder / "topic")
    (folder / "topic" / "seeds.txt").write_text("http://h0.test/0\n")
    train(Topic(folder / "topic"), folder / "data" / "model")
    return folder


@pytest.fixture
def work(tmp_path, trained):
    return Workspace(tmp_path, trained)


@pytest.fixture
def serve():
    """Starts loopback servers. Each takes a function of the request, or a dict by URL."""
    with ExitStack() as servers:

        def start(web, **options):
            return servers.enter_context(
                Server(web if callable(web) else lambda request: web.get(request.url), **options)
            )

        yield start


@pytest.fixture(scope="session")
def missing():
    """Call when a real part is not there: that skips the test, or fails it in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture
def start_redis(tmp_path, missing):
    """Starts real servers. Each takes redis-server's options."""
    if not shutil.which("redis-server"):
        missing("redis-server is not on the PATH")
    with ExitStack() as servers:
        yield lambda *options, **more: servers.enter_context(RedisServer(tmp_path / "redis", *options, **more))
