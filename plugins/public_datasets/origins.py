"""Where rows come from: the Hugging Face hub, GitHub, or the user's own files."""

from __future__ import annotations

import hashlib
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from lladar_core import Blocked, LladarError, Row
from lladar_core.toolkit import digest, read_bytes

from .catalog import Dataset
from .files import rows_of

_HUB = "https://huggingface.co"
_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT = 30
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Origin:
    source: str
    revision: str
    """The hub's commit; for anything else, a hash of the files."""
    files: Mapping[str, str]
    """Each file's SHA-256."""
    rows: Sequence[Row]


def from_files(dataset: Dataset, paths: Sequence[Path]) -> Origin:
    return _read(dataset, "file", {str(path): path for path in paths})


def from_repository(dataset: Dataset, split: str, subsets: Sequence[str], environment: Mapping[str, str]) -> Origin:
    patterns = [dataset.pattern.format(split=split, subset=subset) for subset in subsets or [""]]
    return (_from_hub if dataset.on_hub else _from_github)(dataset, patterns, environment)


def _from_hub(dataset: Dataset, patterns: Sequence[str], environment: Mapping[str, str]) -> Origin:
    from huggingface_hub import HfApi, constants
    from huggingface_hub.errors import GatedRepoError

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The client has no argument for this.
    endpoint = environment.get("HF_ENDPOINT", _HUB).rstrip("/")
    hub = HfApi(endpoint=endpoint, token=environment.get("HF_TOKEN"))
    page = _CREDENTIALS.sub("", f"{endpoint}/datasets/{dataset.repository}")
    try:
        listing = hub.dataset_info(dataset.repository, timeout=_TIMEOUT)
        names = sorted(file.rfilename for file in listing.siblings or ())
        wanted = {pattern: [name for name in names if fnmatchcase(name, pattern)] for pattern in patterns}
        if missing := [pattern for pattern in patterns if not wanted[pattern]]:
            raise FileNotFoundError(f"it has no file {missing[0]}")
        paths = {
            name: Path(hub.hf_hub_download(dataset.repository, name, repo_type="dataset", revision=listing.sha))
            for pattern in patterns
            for name in wanted[pattern]
        }
    except GatedRepoError:
        raise Blocked(
            f"{dataset.id} is gated. Accept its terms at {page}, and set HF_TOKEN to a token of that account; "
            "or give a copy of it with --from FILE."
        ) from None
    except Exception as error:  # The client passes on the errors of its HTTP library, which changes between versions.
        raise _unreachable(dataset, page, error.__cause__ or error) from None
    return _read(dataset, page, paths, listing.sha)


def _from_github(dataset: Dataset, names: Sequence[str], environment: Mapping[str, str]) -> Origin:
    import httpx

    address = f"{environment.get('LLADAR_GITHUB_RAW_URL', _GITHUB).rstrip('/')}/{dataset.repository}/main"
    source = _CREDENTIALS.sub("", address)
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, Path(name).name) for name in names}
        try:
            with httpx.Client(timeout=_TIMEOUT, follow_redirects=True) as client:
                for name, path in paths.items():
                    path.write_bytes(client.get(f"{address}/{name}").raise_for_status().content)
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise _unreachable(dataset, source, error) from None
        return _read(dataset, source, paths)


def _unreachable(dataset: Dataset, source: str, error: BaseException) -> LladarError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    cause = f"HTTP {status}" if status else str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return Blocked(
        f"Cannot download {dataset.id} from {source}: {_CREDENTIALS.sub('', cause)}. "
        "Check the connection and try again, or give a copy of it with --from FILE."
    )


def _read(dataset: Dataset, source: str, paths: Mapping[str, Path], commit: str | None = None) -> Origin:
    rows = [row for name, path in paths.items() for row in rows_of(path, name, dataset.columns)]
    files, seen = dict[str, str](), Counter[str]()
    for name, path in paths.items():
        name = path.name if source == "file" else name  # A user's folders are no part of the record.
        seen[name] += 1
        files[name if seen[name] == 1 else f"{name} ({seen[name]})"] = hashlib.sha256(read_bytes(path)).hexdigest()
    return Origin(source, commit or f"sha256:{digest(list(files.values()))}", files, rows)
