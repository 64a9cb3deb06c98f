from dataclasses import dataclass

from lladar_core import Json, Session, Target


@dataclass
class EchoTarget(Target):
    """Answers with what follows the colon of `--target`. Call your agent in `send` instead."""

    address: str
    shout: bool = False
    """Answer in capitals."""

    def describe(self) -> Json:
        return {"kind": "echo", "answer": self.address, "shout": self.shout}

    async def send(self, session: Session, message: str) -> str:
        return self.address.upper() if self.shout else self.address
