"""How large a request may be. Exports carry this very source, so it needs the standard library alone."""

from collections.abc import Sequence

OVERHEAD_TOKENS = 270
MAX_TOKENS = 64_000
MAX_TOKENS_WITH_ONE_QUESTION = 32_000


def estimate_tokens(size: int) -> int:
    """Estimate a request's tokens from its JSON's size in bytes, since the tokenizer is not published."""
    return OVERHEAD_TOKENS + round(size / 4.5)


def needs_split(state_size: int, question_sizes: Sequence[int]) -> bool:
    """Tell whether a request is over the service's limit, and would fit with fewer questions."""
    state_fits = estimate_tokens(state_size) <= MAX_TOKENS_WITH_ONE_QUESTION
    return state_fits and len(question_sizes) > 1 and estimate_tokens(state_size + sum(question_sizes)) > MAX_TOKENS
