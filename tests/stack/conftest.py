import pytest

from deskround import simulation
from tests.live.conftest import Film, models  # noqa: F401
from tests.live.server import Server, lone_teacher
from tests.stack import servers
from tests.stack.deployment import Deployment, compose_services
from tests.stack.lesson import MARKER, Lesson


@pytest.fixture(scope="session")
def stack():
    """PostgreSQL and Redis with the commands that the compose file gives them, and an S3 server."""

    def as_composed(started):
        passwords = {"POSTGRES_PASSWORD": started.postgres.password, "REDIS_PASSWORD": started.redis.password}
        started.services = compose_services(**passwords)
        started.postgres.program = started.services["postgres"]["command"]
        started.redis.program = started.services["redis"]["command"]

    with servers.running(as_composed) as started:
        yield started


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """A simulated lesson of six pupils, in three stretches."""
    truth = simulation.simulate_lesson(simulation.rows_room(2, 3), seconds=66, seed=1)
    path = tmp_path_factory.mktemp("film") / "simulated.mp4"
    return Film(path, truth, simulation.render_video(truth, path, size=(960, 540), fps=2))


@pytest.fixture(scope="session")
def undisturbed(models, film, tmp_path_factory):  # noqa: F811
    """What `deskround serve` makes of it, with SQLite, a folder and one worker."""
    with Server(tmp_path_factory.mktemp("laptop")) as server:
        outcome = Lesson(lone_teacher(server), film).add_log().upload().see_through()
    assert len(outcome["paths"]) == 7
    assert outcome["postures"]
    assert any(outcome["visits"].values())
    return outcome


@pytest.fixture(scope="module")
def deployment(stack, tmp_path_factory):
    site = Deployment(tmp_path_factory.mktemp("hosts"), stack.services, servers.new_site(stack.environment()))
    try:
        site.up("web")
        site.api = lone_teacher(site)
        yield site
    finally:
        statuses = site.down()
    assert set(statuses.values()) == {0}
    assert not list(site.folder.glob("*/outside"))
    logs = [service.output for service in site.services.values()]
    assert MARKER not in "".join([*logs, stack.postgres.folder.with_suffix(".log").read_text()])
