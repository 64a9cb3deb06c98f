"""The five prefixes. Each is a provider's factory: Akasha's client where it is installed, and otherwise our own."""

from collections.abc import Mapping
from importlib.util import find_spec

from lladar_core import Context

from .clients import CLIENTS
from .compatible import Compatible
from .endpoint import Endpoint, Vendor
from .through_akasha import AkashaProvider


class _Prefix(Vendor):
    def __call__(self, model: str, environment: Mapping[str, str], ctx: Context) -> AkashaProvider | Compatible:
        endpoint = Endpoint(self, model, environment, ctx)
        # Our own client costs a tenth of the CPU, and `openai:` gains nothing from Akasha's.
        return CLIENTS[self.name](endpoint) if self is not OPENAI and find_spec("akasha") else Compatible(endpoint)


OPENAI = _Prefix("openai", ("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com/v1", self_hosted=True)
AZURE = _Prefix("azure", ("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_BASE_URL")
GEMINI = _Prefix(
    "gemini",
    ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "GOOGLE_GEMINI_BASE_URL",
    "https://generativelanguage.googleapis.com",
    compatible_path="/v1beta/openai",
)
ANTHROPIC = _Prefix(
    "anthropic",
    ("ANTHROPIC_API_KEY",),
    "ANTHROPIC_BASE_URL",
    "https://api.anthropic.com",
    compatible_path="/v1",
    output_limit=8192,
)
OLLAMA = _Prefix(
    "ollama",
    ("OLLAMA_API_KEY",),
    "OLLAMA_API_BASE",
    "http://localhost:11434",
    compatible_path="/v1",
    self_hosted=True,
    cuts_prompts=True,
)
