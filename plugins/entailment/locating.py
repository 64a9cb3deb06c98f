"""Finds a model in a folder or on the hub, and pins its revision."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from lladar_core import LladarError

_INSTALL = 'pip install torch --index-url https://download.pytorch.org/whl/cpu && pip install ".[local]"'


@dataclass(frozen=True)
class Weights:
    name: str
    commit: str | None = None
    sha256: str | None = None
    """Of a folder's files."""

    @property
    def revision(self) -> str:
        return self.commit or f"sha256:{self.sha256}"

    def unusable(self, error: Exception) -> LladarError:
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        return LladarError(
            f"Cannot load the local model {self.name}. Check the network, or give --local-model a Hugging Face name "
            f"or a model's folder. The cause: {cause}"
        )


def locate(name: str) -> Weights:
    if not (find_spec("torch") and find_spec("transformers")):
        raise LladarError(f"--judge local needs PyTorch and transformers. In LLaDAR's folder, run: {_INSTALL}")
    if (folder := Path(name).expanduser()).is_dir():
        if not (folder / "config.json").is_file():
            raise LladarError(
                f"--local-model {name}: this folder has no config.json. Name the folder of a saved model."
            )
        contents = hashlib.sha256()
        for path in sorted(filter(Path.is_file, folder.iterdir())):
            with path.open("rb") as stream:
                contents.update(hashlib.file_digest(stream, "sha256").digest())
        return Weights(str(folder), sha256=contents.hexdigest())
    from huggingface_hub import hf_hub_download

    try:
        # The cache keeps each file in a folder named after its commit.
        return Weights(name, commit=Path(hf_hub_download(name, "config.json")).parent.name)
    except Exception as error:  # The hub's own errors, and those of its HTTP client.
        raise Weights(name).unusable(error) from None
