"""Which scheduler addresses twokey will connect to."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ...domain.errors import UserError

_ENCRYPTED, _PLAIN = ("tls", "wss"), ("tcp", "ws")


def checked_address(address: str, insecure: bool) -> str:
    """A cluster runs whatever it is sent, so a plain connection beyond this machine takes an opt-in."""
    whole = address.strip() if "://" in address else f"tcp://{address.strip()}"
    try:
        parts = urlsplit(whole)
        host = (
            parts.hostname
            if parts.port and parts.scheme in _ENCRYPTED + _PLAIN and not parts.username
            else None
        )
    except ValueError:
        host = None
    if not host:
        raise UserError(
            f"{address!r} is not a scheduler's address. Write it as tls://HOST:PORT or tcp://HOST:PORT."
        )
    if parts.scheme in _PLAIN and not _is_loopback(host) and not insecure:
        raise UserError(
            f"{whole} is neither encrypted nor on this machine, and your code would travel over it."
            " Use a tls:// address, or set cluster_insecure = true in your config."
        )
    return whole


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
