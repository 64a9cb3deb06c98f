"""The protocols of shared code. A plugin provides each, and `ctx.service(Protocol)` builds it once for a command."""
