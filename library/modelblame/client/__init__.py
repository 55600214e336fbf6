"""A client for the service. Each module beside this one holds the calls on one topic."""

from pathlib import Path
from typing import Self

from modelblame.client import home
from modelblame.client.diagnoses import DiagnosisCalls
from modelblame.client.evaluations import EvaluationCalls
from modelblame.client.fixes import FixCalls
from modelblame.client.reviews import ReviewCalls
from modelblame.client.team import TeamCalls
from modelblame.client.tokens import TokenCalls
from modelblame.client.traffic import TrafficCalls
from modelblame.client.transfers import TransferCalls
from modelblame.client.transport import FilePath, Transport, Watcher, path_of


class Client(
    FixCalls,
    DiagnosisCalls,
    EvaluationCalls,
    ReviewCalls,
    TeamCalls,
    TrafficCalls,
    TransferCalls,
    TokenCalls,
):
    """Register models with a modelblame service and ask it for fixes.

    Calls that start a job wait for it unless `wait` is false. A refused request or a failed job
    raises `ServiceError`.

    Args:
        url: Default: `MODELBLAME_URL`, else the service that last ran on `data_dir`.
        token: Default: `MODELBLAME_TOKEN`, else a local service's stored admin token.
        data_dir: A local service's data folder.
        timeout: Seconds that the service may stay silent.
        on_progress: Called with the job, about once a second, while a call waits.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        data_dir: FilePath | None = None,
        timeout: float = 120,
        on_progress: Watcher | None = None,
    ) -> None:
        folder = home.default_data_dir() if data_dir is None else Path(data_dir)
        self.url = (url or home.find_url(folder)).rstrip("/")
        token = token or home.find_token(folder, self.url)
        self._transport = Transport(self.url, token, timeout, on_progress)

    def close(self) -> None:
        """Close the connections. A `with` block does this by itself."""
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def save_plot(self, collection: str, job_id: str, path: FilePath) -> None:
        """Save the plot of a job, such as a comparison. The path ends in `.svg` or `.png`."""
        query = {"format": Path(path).suffix.removeprefix(".").lower()}
        self._transport.download(path_of(collection, job_id, "plot"), Path(path), query)

    def cancel(self, collection: str, job_id: str) -> None:
        """Cancel a job, such as `cancel("fixes", fix.id)`."""
        self._transport.send("POST", path_of(collection, job_id, "cancel"))

    def delete(self, collection: str, job_id: str) -> None:
        """Delete a job and what it stored, such as `delete("models", "flights:1")`."""
        self._transport.send("DELETE", path_of(collection, job_id))
