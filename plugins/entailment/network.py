"""The model itself. Importing this loads PyTorch."""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from lladar_core import LladarError
from lladar_core.services.judges import Inference

from .locating import Weights

_LONGEST_WINDOW = 512
_TOKENS_IN_A_BATCH = 1024


class Network:
    def __init__(self, weights: Weights, verbose: bool) -> None:
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        if not verbose:
            logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(weights.name, revision=weights.commit)
            model, loading = AutoModelForSequenceClassification.from_pretrained(
                weights.name, revision=weights.commit, dtype="auto", output_loading_info=True
            )
        except Exception as error:  # Each file format has errors of its own.
            raise weights.unusable(error) from None
        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        if not labels.keys() >= set(Inference._fields) or loading["missing_keys"]:
            raise LladarError(
                f"{weights.name} is not a model trained to tell entailment from contradiction (its labels: "
                f"{', '.join(labels)}). Give --local-model an NLI model, or leave it out."
            )
        self._columns = [labels[name] for name in Inference._fields]
        self._window = min(self._tokenizer.model_max_length, model.config.max_position_embeddings, _LONGEST_WINDOW)
        # A CPU computes in single precision. The vocabulary is most of the weights, and is only looked up.
        vocabulary = model.get_input_embeddings()
        vocabulary.register_forward_hook(lambda _module, _inputs, output: output.float())
        for parameter in model.parameters():
            parameter.data = parameter.data if parameter is vocabulary.weight else parameter.data.float()
        self._model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """A long premise is read in overlapping windows, and entails what any of them does."""
        windows = [(index, window) for index, pair in enumerate(pairs) for window in self._windows(*pair)]
        best = torch.zeros(len(pairs), 2)
        size = max(_TOKENS_IN_A_BATCH // max(len(window["input_ids"]) for _, window in windows), 1)
        for start in range(0, len(windows), size):
            places, batch = zip(*windows[start : start + size], strict=True)
            with torch.inference_mode():
                inputs = self._tokenizer.pad(list(batch), return_tensors="pt").to(self._model.device)
                chances = self._model(**inputs).logits.softmax(-1)[:, self._columns].cpu()
            for place, row in zip(places, chances, strict=True):
                best[place] = best[place].maximum(row)
        return [Inference(round(pro, 4), round(min(contra, 1 - pro), 4)) for pro, contra in best.tolist()]

    def _windows(self, premise: str, hypothesis: str) -> Iterator[dict[str, list[int]]]:
        """Of a hypothesis that would fill half the window, the rest is left out."""
        hypothesis = next(self._stretches(hypothesis, self._window // 2))
        room = self._window - len(self._tokenizer("", hypothesis)["input_ids"]) - 4
        for stretch in self._stretches(premise, room):
            yield dict(self._tokenizer(stretch, hypothesis, truncation=True, max_length=self._window))

    def _stretches(self, text: str, tokens: int) -> Iterator[str]:
        text = text.encode(errors="replace").decode()  # The tokenizer refuses half of a surrogate pair.
        offsets = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        overlap = tokens // 4
        for first in range(0, max(len(offsets) - overlap, 1), tokens - overlap):
            stretch = offsets[first : first + tokens]
            yield text[stretch[0][0] : stretch[-1][1]] if stretch else "."
