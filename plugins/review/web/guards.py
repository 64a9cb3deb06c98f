"""Who may ask for what. Flask itself checks the Host header and the size of a request."""

from __future__ import annotations

import secrets

from flask import Response, abort, request, session

from lladar_core.toolkit import digest

from .site import site

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "connect-src 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # A rater's token is in the address. `no-referrer` would also blank the Origin of our own forms.
    "Referrer-Policy": "same-origin",
}


def same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def csrf_token() -> str:
    return str(session.setdefault("csrf_token", secrets.token_urlsafe(24)))


def refuse_forgery() -> None:
    if request.routing_exception or request.method in ("GET", "HEAD", "OPTIONS"):
        return
    if request.origin and request.origin not in (request.host_url.rstrip("/"), site().public_url):
        abort(403, "This request came from another site, so it was refused.")
    # Scripts call the development API with no session. A browser always names the origin of a POST.
    if request.blueprint != "dev" and not same(request.form.get("csrf_token", ""), csrf_token()):
        abort(403, "This form is out of date, or cookies are off. Reload its page, and try again.")


def sign_in_owner() -> None:
    session["owner"] = digest(site().owner_token)


def is_owner() -> bool:
    """A session ends with the link that began it."""
    return "owner" in session and session["owner"] == digest(site().owner_token)


def require_owner() -> None:
    if not is_owner():
        abort(403, "This page is the owner's. Open the link that `lladar serve` printed.")


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.cache_control.no_store = True
    return response
