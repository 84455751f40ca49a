"""Turns of phrase that give a weakness away. The patterns are narrow, since a false alarm costs more than a miss."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from pydantic import JsonValue

from batteries.base.values import Content

_AUXILIARY = r"(?:is|are|was|were|does|do|did|has|have|had|can|could|will|would|should)"
_NUMBER = r"(?:[$£€]? ?\d[\d,.]*|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|a hundred)"
_PERIOD = r"(?:business |working )?(?:minute|hour|day|week|month|quarter|year)s?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
_MORE = r"(?:(?:more|less|fewer|greater|higher|lower|larger|smaller|longer|shorter) than|at (?:least|most)|exceeds?)"
_NOT = r"(?:\bnot\b|\bcannot\b|n't\b|\bnever\b)"
NEGATION = rf"(?:{_NOT}|\b(?:no|none|nothing|nobody|neither|without|lacks?|absent|fails? to)\b)"
# Text that starts a sentence. The bounds on what follows keep every pattern linear in the text's length.
_START = r"(?:^|(?<=[.?!] ))"


@dataclass(frozen=True, eq=False)
class Phrase:
    """A pattern of words, with the advice that it draws."""

    check: str
    pattern: str
    #: Follows the quoted words.
    message: str
    fix: str


_DATES = Phrase(
    "dates",
    rf"\b(?:(?:within|in the (?:last|past|next)|older than|newer than|over|{_MORE}) {_NUMBER}[ -]{_PERIOD}"
    rf"|(?:before|after|since|earlier than|later than) (?:the )?"
    rf"(?:{_MONTH} \d+|\d+(?:st|nd|rd|th)? (?:of )?{_MONTH}|(?:19|20)\d\d|\d+/\d+|(?:\w+ )?(?:date|deadline))"
    rf"|how (?:long ago|many {_PERIOD})|{_PERIOD} (?:between|apart)"
    r"|date (?:is |comes? )?(?:before|after|first|earlier|later))\b",
    "compares dates or measures time, and Jev reads dates as text.",
    "Work out the interval in code and test it in a rule, or ask only which date is stated.",
)
_ARITHMETIC = Phrase(
    "arithmetic",
    rf"\b(?:{_MORE} {_NUMBER}(?![\d,.]*[ -]{_PERIOD})|(?:over|under|above|below) (?:[$£€] ?\d[\d,.]*|\d+ ?%)"
    rf"|within \d+ ?%|between {_NUMBER} and {_NUMBER}|how many(?! {_PERIOD})|count the|(?:sum|average) of|adds? up to"
    rf"|(?:divided|multiplied) by|divisible by|what percent(?:age)?)(?!\w)"
    rf"|{_START}(?:calculate|compute)\b|\w [<>]=? ?\d+",
    "calls for counting or comparing numbers, which Jev does poorly.",
    "Compute the number in code, keep it in the record's meta, and compare it in a rule.",
)
_ENCODED = Phrase(
    "encoded",
    rf"{_START}decode\b|\bdecodes? to\b|\bwhen decoded\b|\b(?:hex|hexadecimal|base64) (?:value|colou?r|code|string)\b",
    "asks Jev to read an encoded value, which it does poorly.",
    "Decode it in code, and put the readable form in the state.",
)
_DOUBLE_NEGATIVE = Phrase(
    "double-negative",
    rf"(?:{_NOT}|\bno\b)(?: (?!(?:and|or|but|nor|if|because|so|when)\b)\w+){{0,5}} (?:not|never|fails? to|\w+n't)\b"
    rf"|{_NOT}(?: \w+)? (?:without|lack|un(?:likely|happy|able|clear|common|true|related|satisfied|safe|important"
    r"|usual)|in(?:valid|correct|complete|eligible|appropriate|accurate|active)|im(?:possible|polite)|irrelevant|dissatisfied)\b",
    "is a double negative, and Jev takes wording literally.",
    "Say it once, in the positive.",
)
_ANY_TEXT = (_DATES, _ARITHMETIC, _ENCODED, _DOUBLE_NEGATIVE)

_INSTRUCTIONS = (
    *_ANY_TEXT,
    Phrase(
        "two-questions",
        rf"\b(?:and|also,?) (?:{_AUXILIARY} (?:the|this|they|he|she|it|there)|how|what|which)\b(?=[^.?]{{0,200}}\?)",
        "starts a second question, but there is only one answer.",
        "Ask each as a question of its own, and combine them in a rule.",
    ),
    Phrase(
        "free-text",
        r"^(?:please )?(?:write|summari[sz]e|extract|explain|translate|generate|draft|quote|rewrite"
        r"|list (?:all|the))\b",
        "asks for text, and Jev only chooses among given answers.",
        "Find the candidates in code or with another model, and offer them as a Choice's options.",
    ),
    Phrase(
        "multi-step",
        r"\bwould\b[^.?]{0,40}\bhave\b[^.?]{0,60}\bif\b|\bif\b[^.?]{0,60}\bhad\b[^.?]{0,60}\bwould\b",
        "takes several steps of reasoning, which costs accuracy.",
        "Ask directly about what the state says, and put the “if” in a rule.",
    ),
    Phrase(
        "other-answer",
        r"\b(?:(?:your|the) (?:previous|earlier|preceding) question|question above"
        r"|your (?:previous |earlier )?answer)\b"
        r"|^if (?:so|yes|no|not)\b(?=,)",
        "leans on another question, but each question is answered alone.",
        "Make the question stand by itself, and combine the answers in a rule.",
    ),
)

_NOUL_INSTRUCTIONS = (
    *_INSTRUCTIONS,
    Phrase(
        "two-questions",
        r"^(?:is|are|was|were) (?:(?!(?:about|of|for|between|to|in|with|on|that|or)\b)[\w`']+ ){2,5}and \w+"
        r"|(?<!,) and (?:also \w+|(?:ask|mention|want|request|demand|threaten|contain|include)s?\b)",
        "joins two conditions, so a no does not say which one failed.",
        "Ask each as a Noul of its own, and combine them in a rule.",
    ),
    Phrase(
        "not-yes-or-no",
        r"^(?:how (?!many)\w+|to what (?:extent|degree)|on a scale|rate the|which|what)\b",
        "asks for a degree or a choice, but a Noul gives only the probability of yes.",
        "Ask it as a Score or a Choice, or reword it as a yes-or-no question.",
    ),
    Phrase(
        "inverted",
        rf"^{_AUXILIARY}(?:n't\b| (?:(?:the|this) \w+|it|this|they|`\w+`) (?:not|never|fail to|free (?:of|from))\b)",
        "makes yes mean that something is absent, which Jev answers less reliably.",
        "Ask whether it is present, and turn the rule around.",
    ),
)

_RUNG = (
    *_ANY_TEXT,
    Phrase(
        "leaning-rung",
        r"\b(?:(?:previous|next|last|preceding|lower|higher) (?:level|rung)\b|(?:than|as|like) (?:the )?"
        r"(?:above\b|below\b|(?:previous|next|last)(?: one)?(?=[.,;]|$)|(?:level|rung) \d+))"
        r"|^(?:even (?:more|less|worse|better)|(?:somewhere )?in between|between (?:low|medium|the other)|ditto)\b",
        "refers to another rung, but each rung is judged alone, without its place.",
        "Describe the situation that this rung stands for, in full.",
    ),
)

_PHRASES = {"instructions": _INSTRUCTIONS, "noul": _NOUL_INSTRUCTIONS, "criterion": _ANY_TEXT, "rung": _RUNG}


def strings(content: Content | JsonValue) -> Iterator[str]:
    """Give each text in plain or structured content."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from strings(part)


def tidy(text: str) -> str:
    """Collapse white space and straighten apostrophes."""
    return " ".join(text.replace("’", "'").split())


@lru_cache(maxsize=65_536)
def phrases_in(text: str, kind: str) -> tuple[tuple[Phrase, str], ...]:
    """Find each weakness of a kind of text, with the words that show it. Quoted examples are skipped."""
    unquoted = re.sub(r'"[^"]{0,300}"|“[^“”]{0,300}”', "…", tidy(text))
    matches = ((phrase, re.search(phrase.pattern, unquoted, re.IGNORECASE)) for phrase in _PHRASES[kind])
    return tuple((phrase, match[0].strip()) for phrase, match in matches if match)
