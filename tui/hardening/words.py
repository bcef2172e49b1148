"""The steps of a hardening, and what they are shown, in a newcomer's words."""

from typing import NamedTuple


class StepWords(NamedTuple):
    title: str
    does: str


STEPS = {
    "draft": StepWords("Planner", "Reads the code and writes a plan."),
    "intent": StepWords("Intent", "Looks for what you really want, and for hidden assumptions."),
    "reality": StepWords("Fact check", "Checks what the request says about the code."),
    "blind-spot": StepWords("Blind spots", "Looks for what the request leaves out."),
    "preprocess": StepWords("Request", "The planner restates your request."),
    "divergence": StepWords("Options", "The planner compares approaches and keeps one."),
    "requirements": StepWords("Requirements", "The planner says what must be true, and how to tell."),
    "critique": StepWords("Critique", "Another agent looks for faults in the requirements."),
    "closure": StepWords("Decisions", "The planner answers the critique and writes the plan."),
    "probes": StepWords("Probes", "twokey tests what the plan assumes about the code."),
    "red": StepWords("Attacks", "Another agent tries to break the plan."),
    "blue": StepWords("Defences", "Another agent meets each attack with a rule, or names the risk."),
    "readiness": StepWords("Review", "Another agent asks whether a coder would have to guess."),
    "compile": StepWords("Last check", "Another agent checks the whole, and writes notes for the coder."),
}

MATERIAL = {
    "users_plan": "your plan",
    "repository": "checks",
    "final_requirements": "requirements",
    "closure": "decisions, plan",
    "red": "attacks",
    "verdict": "review",
    "reopening": "why it is done again",
}
