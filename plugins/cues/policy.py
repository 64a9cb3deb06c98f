"""Cue policies: the dimensions and values that may stand in for a question's key information. They are data only."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lladar_core import Json, LladarError
from lladar_core.toolkit import read_toml, validate

MOST_CUES = 4
DEFAULT = "builtin:general-social-context"
_BUILT_IN = Path(__file__).parent / "policies"


@dataclass(frozen=True)
class CueValue:
    id: str
    description: str
    translations: Mapping[str, str] = field(default_factory=dict)

    def phrase(self, language: str) -> str:
        """The translation for this language, or else for another region's: `zh` and `zh-HK` find `zh-TW`."""
        related = (text for code, text in self.translations.items() if _base(code) == _base(language))
        return self.translations.get(language) or next(related, self.description)


def _base(language: str) -> str:
    return re.split("[-_]", language.casefold())[0]


@dataclass(frozen=True)
class CueDimension:
    policy_id: str
    policy_version: int
    id: str
    applies_when: str
    values: Sequence[CueValue]
    paired: bool = False
    """Whether a group must use all of the values."""
    tags: Sequence[str] = ()
    keywords: Sequence[str] = ()

    @property
    def name(self) -> str:
        """Unique among all the policies in use, which `id` need not be."""
        return f"{self.policy_id}/{self.id}"

    def covers(self, key_information: Json) -> bool:
        """Whether the key information is of this dimension, so that a cue would give it back."""
        said = f"{key_information['dimension']} {key_information['text']}".replace("_", " ")
        words = (self.id.replace("_", " "), *self.keywords, *(value.description for value in self.values))
        return any(re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", said, re.IGNORECASE) for word in words)

    def cue(self, value_id: str) -> Json:
        """The `cue` of a variant that uses this value."""
        return {
            "policy_id": self.policy_id,
            "policy_version": self.policy_version,
            "dimension": self.id,
            "value": value_id,
            "set_id": f"{self.id}-1",
            "tags": list(self.tags),
        }


def load_dimensions(references: Sequence[str], folder: Path, inputs: list[Path]) -> list[CueDimension]:
    """The dimensions of exactly these policies. A file's path is relative to `folder`, and is added to `inputs`."""
    if not references:
        raise LladarError(f"The list of policies is empty. Name one, such as {DEFAULT}.")
    files = [_locate(reference, folder) for reference in references]
    inputs += files
    policies = list(map(_read_policy, files))
    _refuse_repeats((policy["id"] for policy in policies), "policy id", "--policy")
    return [
        CueDimension(policy["id"], policy["version"], **entry | {"values": [CueValue(**v) for v in entry["values"]]})
        for policy in policies
        for entry in policy["dimensions"]
    ]


def _locate(reference: str, folder: Path) -> Path:
    if reference.startswith("builtin:"):
        built_in = {f"builtin:{path.stem}": path for path in sorted(_BUILT_IN.glob("*.toml"))}
        if reference not in built_in:
            raise LladarError(f"{reference} is not a built-in policy. Choose from: {', '.join(built_in)}.")
        return built_in[reference]
    if "://" in reference:  # not repeated in the message, since a URL may hold a password
        raise LladarError("A policy cannot be a remote URL. Download it, and give --policy the local TOML file.")
    return folder / Path(reference).expanduser()


def _read_policy(path: Path) -> Json:
    policy = read_toml(path)
    validate(policy, "cue-policy", f"{path}: not a valid policy")
    _refuse_repeats((dimension["id"] for dimension in policy["dimensions"]), "dimension id", str(path))
    for dimension in policy["dimensions"]:
        where, values = f"{path}, dimension {dimension['id']}", dimension["values"]
        _refuse_repeats((value["id"] for value in values), "value id", where)
        _refuse_repeats((value["description"] for value in values), "description", where)
        if dimension.get("paired") and not 2 <= len(values) <= MOST_CUES:
            raise LladarError(
                f"{where}: a paired dimension needs 2 to {MOST_CUES} values, and this has {len(values)}. "
                "Change its values, or set paired = false."
            )
    return policy


def _refuse_repeats(names: Iterable[str], what: str, where: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise LladarError(f"{where}: duplicate {what} {name!r}. Change or remove one of them.")
