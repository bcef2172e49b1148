"""Downloads from the Hugging Face hub, with their size and progress."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import tqdm

from ...domain.text import one_line
from .names import ModelError

_WORTH_TELLING = 10_000_000
_QUIET_S = 20


class Tell(Protocol):
    def __call__(self, **item: str) -> None:
        """Takes a `notice`, or a `progress` that the next one replaces."""


class Unavailable(ModelError):
    """The hub answered, and won't serve this model."""


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def files_of(repo: str) -> list[str]:
    with _explained(repo):
        return [file.rfilename for file in HfApi().model_info(repo, timeout=30).siblings or ()]


def download(repo: str, names: Sequence[str], tell: Tell) -> list[Path]:
    with _explained(repo):
        plans = [hf_hub_download(repo, name, dry_run=True) for name in names]
    size = sum(plan.file_size or 0 for plan in plans if plan.will_download)
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    if size > (free := shutil.disk_usage(cache).free):
        raise ModelError(
            f"{repo} takes {gigabytes(size)}, and {cache} has {gigabytes(free)} free. "
            "Make room, or set HF_HOME to another disk."
        )
    if size >= _WORTH_TELLING:
        tell(notice=f"Downloading {repo} ({gigabytes(size)}) to {cache}. This is done once.")
    bar = _bar(size, tell)
    with _explained(repo):
        return [Path(hf_hub_download(repo, name, tqdm_class=bar)) for name in names]


def _bar(size: int, tell: Tell) -> Any:
    done, told_tenths, told_at = 0.0, 0, time.monotonic()

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            # The hub's Xet transport shows the same file on a second bar.
            self._counts = "downloading bytes" not in str(options.get("desc"))
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]
            self.update(options.get("initial"))

        def update(self, n: float | None = 1) -> None:
            nonlocal done, told_tenths, told_at
            if size < _WORTH_TELLING or not (n and self._counts):
                return
            done = min(size, done + n)
            if int(10 * done / size) > told_tenths or time.monotonic() - told_at > _QUIET_S:
                told_tenths, told_at = int(10 * done / size), time.monotonic()
                tell(progress=f"Downloaded {gigabytes(done)} of {gigabytes(size)} ({done / size:.0%}).")

    return Bar


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        refusal = next((e for e in (error, error.__cause__) if isinstance(e, HfHubHTTPError)), None)
        if refusal and (status := refusal.response.status_code) in (401, 403, 404, 451):
            raise Unavailable(
                f"The hub does not serve {repo} (HTTP {status}). "
                "Check its name, set HF_TOKEN if it is gated, or give the path of a GGUF file."
            ) from error
        raise ModelError(
            f"{repo} could not be downloaded ({one_line(str(error), 200)}). "
            "Check the network, or give the provider the path of a GGUF file."
        ) from error
