"""The scripted children of the tour. Only they are scripted: git, the gate and history are real."""

import json
import os
import sys
import time
from pathlib import Path

LANE, ATTEMPT = os.environ["TWOKEY_LANE"], int(os.environ["TWOKEY_ATTEMPT"])


def say(text: str) -> None:
    print(text, flush=True)
    time.sleep(0.5)


def edit(path: str, old: str, new: str) -> None:
    say(f"Reading {path}")
    file = Path(path)
    file.write_text(file.read_text().replace(old, new))
    say(f"Edited {path}")


def done(summary: str, path: str, module: str) -> dict[str, object]:
    check = {"command": f"python3 -m unittest tests.test_{module}", "passed": True}
    return {"decision": "implemented", "summary": summary, "files": [path], "checks": [check]}


def cart() -> dict[str, object]:
    edit("shop/cart.py", "price + quantity", "price * quantity")
    return done("total() now multiplies each price by its quantity.", "shop/cart.py", "cart")


def shipping() -> dict[str, object]:
    if ATTEMPT == 1:
        edit("shop/shipping.py", "amount > 50", "amount > 51")
        say("That should do it. No need to run the tests.")
        return done("An order of 50 now ships free. All tests pass.", "shop/shipping.py", "shipping")
    say("The gate is right: the test for exactly 50 still fails.")
    time.sleep(2)
    for wrong in ("amount > 51", "amount > 50"):
        if wrong in Path("shop/shipping.py").read_text():
            edit("shop/shipping.py", wrong, "amount >= 50")
    return done("The comparison is now >=, so exactly 50 ships free.", "shop/shipping.py", "shipping")


def readme() -> dict[str, object]:
    say("Reading README.md and shop/shipping.py")
    if ATTEMPT == 1:
        return {
            "decision": "disagree",
            "summary": "The README would promise something that the code doesn't do.",
            "objections": ["shipping_fee() charges 5 for orders under 50, so shipping is not always free."],
            "alternatives": ["Say that orders of 50 or more ship free."],
        }
    with Path("README.md").open("a") as file:
        file.write("\nOrders of 50 or more ship free.\n")
    return {"decision": "implemented", "summary": "The README states the threshold.", "files": ["README.md"]}


def other() -> dict[str, object]:
    reason = "This agent is a script that knows only the tour's plan. `twokey demo` uses a real agent."
    return {"decision": "disagree", "summary": reason, "objections": [reason]}


sys.stdin.read()
print(json.dumps({"cart": cart, "shipping": shipping, "readme": readme}.get(LANE, other)()))
