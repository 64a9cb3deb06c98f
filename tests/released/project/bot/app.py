def answer(question: str) -> str:
    return "A loan lasts 21 days."
