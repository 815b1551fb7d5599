"""Figures as text, and users' text made safe for each format."""

import html
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from fsbench.records.record import Used

STAMP = "Made by fsbench from its records. Edits here are overwritten."
ONE_SEED, LEAK = "†", "‡"
MARKS = {
    ONE_SEED: "One training seed: the total interval leaves out the spread between seeds.",
    LEAK: "The backbone has seen test classes, so the score is not a fair few-shot result.",
}
ACRONYMS = {"map@r", "nmi"}

LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # They would be read as arguments of a line break.
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    ONE_SEED: r"$^\dagger$",
    LEAK: r"$^\ddagger$",
}
GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi
    omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega""".split()  # noqa: SIM905
# pdfLaTeX has Greek letters only in mathematics. Unicode spells lambda without the b.
LATEX |= {
    unicodedata.lookup(
        f"greek {'small' if name.islower() else 'capital'} letter {name.replace('mb', 'm')}"
    ): f"$\\{name}$"
    for name in GREEK
}


def one_line(text: str) -> str:
    """With line breaks and other control characters as spaces."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", text).strip()


def markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|~#]", r"\\\g<0>", html.escape(one_line(text), quote=False))
    # GitHub finds mathematics and :emoji: after escapes are gone, but not across elements.
    return re.sub(r"\$|:(?=(?:[\w+-]|\\_)+:)", r"<span>\g<0></span>", escaped)


def latex(text: str) -> str:
    escaped = one_line(text).translate(str.maketrans(LATEX))
    return re.sub(r"([-'])(?=\1)", r"\1{}", escaped)


def spreadsheet(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    is_formula = re.match(r"\s*[=+@-]|[\t\r]", text) and not re.fullmatch(r"[+-]?[\d.]+", text)
    return f"'{text}" if is_formula else text


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:z.2f}".replace("-", "−")


def plus_minus(value: float | None) -> str:
    return "–" if value is None else f"± {figure(value)}"


def with_interval(value: float, half_width: float | None) -> str:
    return figure(value) if half_width is None else f"{figure(value)} {plus_minus(half_width)}"


def capitalised(text: str) -> str:
    return text.upper() if text in ACRONYMS else text[:1].upper() + text[1:]


def parameter_name(key: str) -> str:
    """A grid's key, without the start that goes without saying."""
    return key.removeprefix("method.").removeprefix("train.design.")


def assignments(values: Mapping[str, Any]) -> str:
    """Such as `steps=50, lr=0.1`. What is unset is left out."""
    shown = {parameter_name(key): value for key, value in values.items() if value is not None}
    return ", ".join(f"{key}={value_text(value)}" for key, value in shown.items())


def plugin_text(used: Used) -> str:
    """Such as `omniglot (rotations=true)`."""
    values = assignments({key: value for key, value in used.parameters.items() if value not in ([], {})})
    return f"{used.name} ({values})" if values else used.name


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
