"""From trials to verdicts and figures."""
