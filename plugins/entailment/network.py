"""The model itself."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from lladar_core.services.judges import Inference


class Network:
    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).eval()
        self._labels = {label.lower(): index for index, label in self._model.config.id2label.items()}

    def score(self, premise: str, hypothesis: str) -> Inference:
        with torch.inference_mode():
            inputs = self._tokenizer(premise, hypothesis, truncation=True, max_length=512, return_tensors="pt")
            chances = self._model(**inputs).logits.softmax(-1)[0].tolist()
        return Inference(chances[self._labels["entailment"]], chances[self._labels["contradiction"]])
