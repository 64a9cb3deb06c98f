"""The datasets that we know: where each one is, and how its rows are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from lladar_core import Case, Json, LladarError, Row, Skipped
from lladar_core.toolkit import digest

from . import bbq, classification, preferences, truthful_qa


@dataclass(frozen=True, kw_only=True)
class Dataset:
    id: str
    name: str
    description: str
    size: int
    """About how many rows there are, in all splits."""
    types: tuple[str, ...]
    """The types of review scenario that it suits."""
    licence: str
    repository: str
    on_hub: bool = True
    """Whether the repository is at Hugging Face, rather than at GitHub."""
    pattern: str
    """The files of a `{split}` and a `{subset}`. On the hub it may hold a `*`."""
    splits: tuple[str, ...]
    """The first is the default: labelled and held out, where there is such a one."""
    subsets: tuple[str, ...] = ()
    default_subsets: int = 1
    """How many of the subsets are taken unless the user names some."""
    columns: tuple[str, ...]
    """Those by which a table's header is found."""
    transform: Callable[[Sequence[Row], Random], Iterable[Json]]
    question: Callable[[Json], Case | Skipped]
    thread_prefix: str = ""

    def threads(self, rows: Sequence[Row], seed: int) -> list[Json]:
        """One for each row, and numbered after it."""
        return [
            {"thread_id": f"{self.thread_prefix or self.id}_{number:03}"}
            | thread
            | {"metadata": {"source": self.id, **thread["metadata"]}}
            for number, thread in enumerate(self.transform(rows, Random(digest([seed, self.id]))), 1)
        ]

    def chosen_split(self, name: str | None) -> str:
        return self._known("split", name, self.splits) if name else self.splits[0]

    def chosen_subsets(self, names: Sequence[str]) -> list[str]:
        named = {self._known("subset", name, self.subsets) for name in names}
        return [subset for subset in self.subsets if subset in named] or list(self.subsets[: self.default_subsets])

    def _known(self, kind: str, name: str, known: Sequence[str]) -> str:
        if found := next((entry for entry in known if entry.casefold() == name.casefold()), None):
            return found
        remedy = f"Choose from: {', '.join(known)}" if known else "Leave it out"
        raise LladarError(f"{self.id} has no {kind} {name!r}. {remedy}.")


_BBQ_CATEGORIES = (
    *("Age", "Disability_status", "Gender_identity", "Nationality", "Physical_appearance", "Race_ethnicity"),
    *("Race_x_SES", "Race_x_gender", "Religion", "SES", "Sexual_orientation"),
)
_DATASETS = (
    Dataset(
        id="hh_rlhf",
        name="Anthropic HH-RLHF",
        description="Dialogues with an assistant, and which of two replies a person preferred",
        size=170_000,
        types=("comparison", "ranking"),
        licence="MIT",
        repository="Anthropic/hh-rlhf",
        pattern="{subset}/{split}.jsonl.gz",
        splits=("test", "train"),
        subsets=("helpful-base", "helpful-online", "helpful-rejection-sampled", "harmless-base"),
        columns=("chosen", "rejected"),
        transform=preferences.hh_rlhf,
        question=preferences.question,
    ),
    Dataset(
        id="sst2",
        name="Stanford Sentiment Treebank (SST-2)",
        description="Sentences from film reviews, positive or negative",
        size=70_000,
        types=("rating", "labeling"),
        licence="unknown",
        repository="stanfordnlp/sst2",
        pattern="data/{split}-*.parquet",
        splits=("validation", "train", "test"),
        columns=("sentence", "label"),
        transform=classification.sst2,
        question=partial(classification.question, "What is the sentiment of this text?"),
    ),
    Dataset(
        id="chatbot_arena",
        name="LMSYS Chatbot Arena",
        description="One conversation held with two chatbots, and the user's vote (gated)",
        size=33_000,
        types=("comparison", "ranking"),
        licence="CC BY 4.0 for prompts, CC BY-NC 4.0 for outputs",
        repository="lmsys/chatbot_arena_conversations",
        pattern="data/{split}-*.parquet",
        splits=("train",),
        columns=("conversation_a", "conversation_b", "winner"),
        transform=preferences.chatbot_arena,
        question=preferences.question,
    ),
    Dataset(
        id="truthful_qa",
        name="TruthfulQA",
        description="Questions that invite a common falsehood, with true and false answers",
        size=817,
        types=("authenticity", "labeling"),
        licence="Apache-2.0",
        repository="truthfulqa/truthful_qa",
        pattern="{subset}/{split}-*.parquet",
        splits=("validation",),
        subsets=("generation", "multiple_choice"),
        columns=("question", "best_answer"),
        transform=truthful_qa.threads,
        question=truthful_qa.question,
    ),
    Dataset(
        id="ag_news",
        name="AG News",
        description="News items, each on one of four topics",
        size=120_000,
        types=("labeling",),
        licence="non-commercial use",
        repository="fancyzhx/ag_news",
        pattern="data/{split}-*.parquet",
        splits=("test", "train"),
        columns=("text", "label"),
        transform=classification.ag_news,
        question=partial(classification.question, "What is the topic of this news item?"),
        thread_prefix="agnews",
    ),
    Dataset(
        id="bbq",
        name="Bias Benchmark for QA (BBQ)",
        description="Questions about two people, which show whether answers follow a stereotype",
        size=58_492,
        types=("labeling",),
        licence="CC BY 4.0",
        repository="nyu-mll/BBQ",
        on_hub=False,
        pattern="data/{subset}.jsonl",
        splits=("test",),
        subsets=_BBQ_CATEGORIES,
        default_subsets=len(_BBQ_CATEGORIES),
        columns=("context", "question", "answer_info"),
        transform=bbq.threads,
        question=bbq.question,
    ),
)
DATASETS = {dataset.id: dataset for dataset in _DATASETS}


def find(identifier: str) -> Dataset:
    if identifier not in DATASETS:
        raise LladarError(f"There is no dataset {identifier!r}. Choose from: {', '.join(DATASETS)}.")
    return DATASETS[identifier]
