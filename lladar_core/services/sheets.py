from pathlib import Path
from typing import Protocol


class Sheets(Protocol):
    """Reads a CSV file or a workbook that has no set columns."""

    def read(self, path: Path) -> dict[str, list[list[str]]]:
        """The rows of each sheet, by its name, as a person sees them. A merged cell fills every place it covers."""
