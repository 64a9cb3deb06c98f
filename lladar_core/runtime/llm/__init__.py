"""One wrapper round any model provider."""
