"""A wrong completion, and which of its words are wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache

from modelblame.contract.language import Span
from modelblame.errors import InputError, show
from modelblame.language.examples import Prompt
from modelblame.language.model import LanguageModel

#: Scripts that are written without spaces, where each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
LETTER = rf"[^\W{_UNSPACED}]"
WORD = re.compile(rf"{LETTER}+|\S")
_MOST_SLIPS = 4


@dataclass(frozen=True)
class Slip:
    """One run of wrong words in an output. It is empty where the output stopped too soon."""

    span: Span
    text: str
    #: What should stand there, if that is known.
    new_text: str | None


@dataclass(frozen=True)
class Mistake:
    """A bug of a language model. It has a `label`, a `span`, or both."""

    prompt: Prompt
    #: What the model wrote. None stands for its greedy completion.
    output: str | None = None
    #: The right completion.
    label: str | None = None
    #: The wrong words, or their range in `output`.
    span: str | Span | None = None

    def slips(self) -> list[Slip]:
        """The wrong words. With both a label and a span, the differences that touch the span."""
        output = self.output or ""
        if self.span is None and self.label is None:
            raise InputError(
                "A bug needs its right completion, or its wrong words as span.", "span"
            )
        span = None if self.span is None else _located(self.span, output)
        if self.label is None:
            assert span is not None
            return [Slip(span, output[slice(*span)], None)]
        if not (slips := _differences(output, self.label)):
            raise InputError(
                f"The output {show(output)} has the words of the right completion.", "label"
            )
        if span is None:
            return _telling(slips, output, self.label)
        touching = [each for each in slips if each.span[0] < span[1] and span[0] < each.span[1]]
        return touching or [Slip(span, output[slice(*span)], None)]


def with_outputs(model: LanguageModel, mistakes: Sequence[Mistake]) -> list[Mistake]:
    """Those that have no output get the model's greedy completion."""
    outputs = iter(model.complete([each.prompt for each in mistakes if each.output is None]))
    return [replace(m, output=next(outputs)) if m.output is None else m for m in mistakes]


def still_made(model: LanguageModel, mistakes: Sequence[Mistake]) -> list[bool]:
    """Whether this model's greedy completion has each mistake's wrong words."""
    outputs = model.complete([each.prompt for each in mistakes])
    return [repeats(mistake, output) for mistake, output in zip(mistakes, outputs, strict=True)]


@lru_cache(64)
def pattern_of(words: str) -> re.Pattern[str]:
    """Matches them as whole words, in any case."""
    start = f"(?<!{LETTER})" if re.match(LETTER, words) else ""
    end = f"(?!{LETTER})" if re.match(LETTER, words[-1:]) else ""
    return re.compile(start + r"\s+".join(map(re.escape, words.split())) + end, re.IGNORECASE)


def repeats(mistake: Mistake, output: str) -> bool:
    """Whether another output for the same prompt has the mistake's wrong words."""
    if mistake.label is not None and not _differences(output, mistake.label):
        return False
    if mistake.output is None:
        is_words = isinstance(mistake.span, str)
        return bool(pattern_of(str(mistake.span)).search(output)) if is_words else True
    for slip in mistake.slips():
        if not slip.text:  # It stopped too soon, and still lacks the rest.
            if not pattern_of(slip.new_text or "").search(output):
                return True
            continue
        # The same words may be right at other places of the output.
        find = pattern_of(slip.text).findall
        if len(find(output)) >= max(len(find(mistake.output)), 1):
            return True
    return False


def _located(span: str | Span, output: str) -> Span:
    if isinstance(span, str):
        words = span.strip()
        found = words and (
            pattern_of(words).search(output) or re.search(re.escape(words), output, re.IGNORECASE)
        )
        if not found:
            raise InputError(
                f"The words {show(span)} are not in the output {show(output)}.", "span"
            )
        return found.span()
    start, end = span
    if not (0 <= start < end <= len(output) and output[start:end].strip()):
        raise InputError(
            f"The span {list(span)} marks no words of the output, which has {len(output):,} "
            "characters.",
            "span",
        )
    marked = output[start:end]
    return end - len(marked.lstrip()), start + len(marked.rstrip())


def _differences(output: str, label: str) -> list[Slip]:
    """By words. Where words were only added or dropped, the next one joins them."""
    wrong, right = (list(WORD.finditer(text)) for text in (output, label))
    matcher = SequenceMatcher(None, [w[0] for w in wrong], [w[0] for w in right], autojunk=False)
    slips = []
    for kind, first, end, new_first, new_end in matcher.get_opcodes():
        if kind != "equal":
            more = int(kind != "replace")
            old, new = wrong[first : end + more], right[new_first : new_end + more]
            span = (old[0].start(), old[-1].end()) if old else (len(output), len(output))
            start = (
                new[0].start() if old and new else right[new_first - 1].end() if new_first else 0
            )
            new_text = label[start : new[-1].end()] if new else ""
            slips.append(Slip(span, output[slice(*span)], new_text))
    return slips


def _telling(slips: list[Slip], output: str, label: str) -> list[Slip]:
    """Leaves out differences of order, case and punctuation, if there are others."""
    said, meant = (set(re.findall(r"\w+", text.lower())) for text in (output, label))

    def has_other_words(text: str | None, known: set[str]) -> bool:
        return not set(re.findall(r"\w+", (text or "").lower())) <= known

    wrong = [slip for slip in slips if has_other_words(slip.text, meant)]
    missing = [slip for slip in slips if has_other_words(slip.new_text, said)]
    return (wrong or missing or slips)[:_MOST_SLIPS]
