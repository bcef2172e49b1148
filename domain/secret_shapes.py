"""The well-known formats of keys and tokens."""

import re

SHAPES = {
    "a private key": (
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr]){0,40}[A-Za-z\d+/=]{16,})+"
        r"(?:(?:\s|\\[nr]|[A-Za-z\d+/=]){0,60}-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----)?"
    ),
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{40,}",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "a Slack token": r"xox[abeprs]-\d[\w-]{15,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "a Stripe key": r"[sr]k_live_[A-Za-z\d]{16,}",
    "a Google API key": r"AIza[\w-]{35}",
    "a model provider's key": r"sk-(?=[\w-]{0,200}\d)[\w-]{24,}|(?:hf|gsk)_[A-Za-z\d]{30,}",
    "a registry token": r"npm_[A-Za-z\d]{36}|pypi-AgE[\w-]{40,}",
    "a signed web token": r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,}",
}
# In JSON, the letter of an escape such as \n can stand right before a key.
_START = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt]))"
_ANY_SHAPE = re.compile(f"(?=[-Aeghnprsx]){_START}(?:{'|'.join(SHAPES.values())})")
_PLACEHOLDER = re.compile("[xX]{8}|your|EXAMPLE")
MASK = "[masked]"


def mask_shapes(text: str) -> str:
    return _ANY_SHAPE.sub(lambda match: match[0] if _PLACEHOLDER.search(match[0]) else MASK, text)
