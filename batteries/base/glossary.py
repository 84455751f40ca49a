"""What the tool's own terms mean, for tooltips in the app and for the reviewer's page."""

_MEANINGS = {
    "Automated": "handled by code, with no person looking. It is a share of all {noun}s.",
    "Checked": "an automated {noun} that is compared with its labels. If they are missing or sealed, it cannot be.",
    "Wrong": "a checked {noun} that should have had another outcome, or whose outcome acts on a wrong answer.",
    "Acts on": "uses an answer as it is, as when a ticket is filed under the team that the model chose.",
    "Accuracy": "the share of labelled answers that match their label, automated or not. Sealed ones are left out.",
    "Sealed": "a label that is hidden and left out of the figures, to give a certificate a fair test.",
    "Open": "a label that is not sealed: it can be seen, and counts in the figures.",
    "Not random": "a label given because its {noun} stood out. It helps to find mistakes, but cannot certify.",
    "Certificate": "a statistical test's promise that mistakes on new {noun}s stay under a limit. "
    "It holds until the wording, rules, thresholds, model or labels change.",
    "Reference thresholds": "the thresholds' values when the rules were last edited. "
    "Sliders and tuning do not move them, so what counts as the right outcome stays put.",
    "Experiment": "a frozen copy of the battery, answers, labels and thresholds. Later edits never change it.",
    "Fingerprint": "a code worked out from an experiment's contents. It ties each reply to what was reviewed.",
    "Rung": "one step of a Score's scale. The answer is the rung nearest to the score that the model gives.",
}


def meaning(term: str, noun: str = "record") -> str:
    """Explain a term. `noun` is what one row is called."""
    return _MEANINGS[term].format(noun=noun)


def explained(*terms: str, noun: str = "record") -> str:
    """Explain some terms in Markdown, with a paragraph for each."""
    return "\n\n".join(f"**{term}:** {meaning(term, noun)}" for term in terms)


def about_mistakes(noun: str = "record") -> str:
    """Explain the terms of a decision's headline."""
    return explained("Automated", "Checked", "Wrong", "Acts on", noun=noun)
