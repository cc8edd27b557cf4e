"""Keeps labels out of the record's text, which is written to files with whatever frame has it.

The text cannot know which columns that frame still has. So it has a numbered mark for each label,
and a digest by which a frame that has the label can tell its number.
"""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from .json_values import StoredLabel, dumps
from .record import GROUPED_BY, ORDERED_BY, Content

LABEL_PARAMETERS = ("target", "subset", "ignore", "kinds", "add_indicator")
KEY_PARAMETERS = ("by", "order")  # these may also name levels of the index
DIGEST_BYTES = 6
_MARK = re.compile(r"\{(\d+)\}")
_UNPRINTABLE = 0xF0000  # the first of many characters that no `repr` holds


def seal(content: Content) -> tuple[Content, list[Hashable]]:
    """The content with a mark for each label, and the labels that they stand for."""
    marks: dict[Hashable, str] = {}

    def mark(label: Hashable) -> str:
        return marks.setdefault(label, f"{{{len(marks)}}}")

    def mark_text(text: str, labels: Iterable[Hashable]) -> str:
        # Longest first and by way of stand-ins, since one label may be part of another.
        found = sorted((k for k in labels if repr(k) in text), key=lambda k: -len(repr(k)))
        for code, label in enumerate(found, _UNPRINTABLE):
            text = text.replace(repr(label), chr(code))
        return text.translate({code: mark(k) for code, k in enumerate(found, _UNPRINTABLE)})

    for entry in content["columns"]:
        mark(entry["label"])
    for rule in content["rules"]:  # these may also name levels of the index
        list(map(mark, rule["columns"]))
    for name in (GROUPED_BY, ORDERED_BY):
        list(map(mark, content["details"].get(name, [])))
    sealed = _relabelled(content, mark, mark_text, frozenset(marks))
    texts = [_text_of(label) for label in marks]
    salt = blake2b(b"".join(texts), digest_size=DIGEST_BYTES).hexdigest()
    return sealed | {"salt": salt, "digests": [_digest(text, salt) for text in texts]}, list(marks)


def find_labels(sealed: Content, candidates: Iterable[Hashable]) -> list[Hashable]:
    """The label of each mark: the candidate with its digest, or else a stand-in."""
    known = {_digest(_text_of(label), str(sealed.get("salt"))): label for label in candidates}
    return [known.get(str(digest), removed(n)) for n, digest in enumerate(sealed["digests"])]


def removed(number: int) -> StoredLabel:
    return StoredLabel(f"removed column {number}", "removed")


def is_removed(label: object) -> bool:
    return isinstance(label, StoredLabel) and label.type == "removed"


def unseal(sealed: Content, labels: Sequence[Hashable]) -> Content:
    by_mark: dict[Hashable, Hashable] = {f"{{{n}}}": label for n, label in enumerate(labels)}

    def unmark_text(text: str, _: Iterable[Hashable]) -> str:
        return _MARK.sub(lambda mark: repr(by_mark.get(mark[0], mark[0])), text)

    content = _relabelled(sealed, lambda mark: by_mark.get(mark, mark), unmark_text, by_mark)
    return {name: part for name, part in content.items() if name not in ("salt", "digests")}


def renamed(content: Content, names: Mapping[Hashable, Hashable]) -> Content:
    sealed, labels = seal(content)
    return unseal(sealed, [names.get(label, label) for label in labels])


def _text_of(label: Hashable) -> bytes:
    return (f'"{label}' if isinstance(label, str) else dumps(label)).encode(errors="surrogatepass")


def _digest(text: bytes, salt: str) -> str:
    return blake2b(salt.encode() + text, digest_size=DIGEST_BYTES).hexdigest()


def _relabelled(
    content: Content,
    change: Callable[[Any], Hashable],
    change_text: Callable[[str, Iterable[Hashable]], str],
    labels: Collection[Hashable],
) -> Content:
    """A copy with each label changed. This is the one list of the places where labels stand."""

    def in_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
        changed = dict(parameters)
        for name, value in parameters.items():
            if name in LABEL_PARAMETERS and not isinstance(value, bool | None):
                changed[name] = in_argument(value)
            elif name in KEY_PARAMETERS and not isinstance(value, bool | None):
                changed[name] = in_argument(value, if_label)
            elif isinstance(value, dict):  # an imputer that pre-fills
                changed[name] = in_parameters(value)
        return changed

    def in_argument(value: Any, change: Callable[[Any], Hashable] = change) -> Any:
        if isinstance(value, dict):
            return {change(label): item for label, item in value.items()}
        if isinstance(value, list) or (isinstance(value, tuple) and value not in labels):
            return type(value)(map(change, value))
        return change(value)

    def if_label(item: Any) -> Any:
        return change(item) if isinstance(item, Hashable) and item in labels else item

    def in_detail(detail: Any) -> Any:
        if isinstance(detail, dict):
            return {if_label(key): item for key, item in detail.items()}
        return list(map(if_label, detail)) if isinstance(detail, list) else detail

    texts = {entry["reason"] for entry in content["columns"]} - {""}
    reasons = {"": ""} | {text: change_text(text, labels) for text in texts}
    return content | {
        "steps": [s | {"parameters": in_parameters(s["parameters"])} for s in content["steps"]],
        "columns": [
            entry | {"label": change(entry["label"]), "reason": reasons[entry["reason"]]}
            for entry in content["columns"]
        ],
        "rules": [
            rule
            | {"columns": tuple(map(change, rule["columns"]))}
            | {"text": change_text(rule["text"], rule["columns"])}
            for rule in content["rules"]
        ],
        "details": {name: in_detail(detail) for name, detail in content["details"].items()},
    }
