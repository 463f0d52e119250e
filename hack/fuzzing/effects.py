"""Checks that a changed field changes some output, unless the run or the field table says why not."""

import re
from itertools import pairwise
from typing import Any

from . import documents
from .changes import SetField
from .documents import Place
from .fields import Field
from .judge import Finding
from .program import Installer, Run
from .refusals import FIELD_IN_MESSAGE, mentions
from .starts import distribution_of
from .unpack import parts_of
from .values import TABLE

# How a sentence of the field table says that a field may change no output.
DOCUMENTED = re.compile(
    r"[Oo]nly recorded|no effect|used only|for information|does not get them|No node gets them|"
    r"names of warnings"
)


def judge_effect(root: Field, installer: Installer, before: Run, after: Run) -> list[Finding]:
    if not isinstance(after.input.changes[-1], SetField) or effective_output(before) != effective_output(after):
        return []
    distribution = distribution_of(after.input.config)
    for place, value in changed_values(before.input.config, after.input.config):
        fields = root.along(place)
        # A patch is judged by its result, which may well be what was there.
        if not fields or place[0] == "patches" or is_documented(root, place, after.input.config):
            continue
        is_set_by_variable = mentions(fields[-1].help, list(after.input.start.environment))
        if is_set_by_variable or is_overridden(root, place, after.input.config):
            continue
        if is_warned_of(fields, place, before, after) or is_default(fields, place, value, installer, after):
            continue
        # Another spelling of the same value is no change.
        if installer.complete_config(before.input) == installer.complete_config(after.input):
            return []
        path = fields[-1].path
        return [Finding("no effect", path, f"on {distribution}, {path} changes no output, and nothing says why")]
    return []


def effective_output(run: Run) -> dict[str, bytes]:
    """Returns the output without the cluster's copy of the config, which changes with every field."""
    parts = [part for part in parts_of(run.files) if not part.name.endswith("/cluster-config.yaml")]
    return {part.name: part.content if part.rest is None else part.rest for part in parts}


def changed_values(old: Any, new: Any) -> list[tuple[Place, Any]]:
    """Returns the scalars that were set, or else those that were removed. A list's repeated item is no change."""
    for config, other in (new, old), (old, new):
        changed = []
        # A key may be written in any case.
        same = {documents.dotted(place).lower(): value for place, value in documents.walk(other)}
        for place, value in documents.walk(config):
            if isinstance(value, dict | list) or is_empty(value) or same.get(documents.dotted(place).lower()) == value:
                continue
            lists = [
                (documents.get(other, place[:end]), documents.get(config, place[: end + 1]))
                for end in range(len(place))
            ]
            if not any(isinstance(items, list) and item in items for items, item in lists):
                changed.append((place, value))
        if changed:
            return changed
    return []


def is_documented(root: Field, place: Place, config: Any) -> bool:
    """Tells whether the help of a field, of a parent or of the field that replaces it says that it has no effect."""
    fields = root.along(place)
    replacements = [
        parent.children[name]
        for parent, field in pairwise([root, *fields])
        for name in re.findall(r"^Use (\w+)", field.help)
        if name in parent.children
    ]
    sentences = [sentence for field in fields + replacements for sentence in field.help.split(". ")]
    return any(DOCUMENTED.search(sentence) and holds(sentence, root, place, config) for sentence in sentences)


def holds(sentence: str, root: Field, place: Place, config: Any) -> bool:
    """Tells whether a config meets a sentence's conditions: distributions, a role, "with FIELD," and "without FIELD"."""
    named = [name for name in root.children["distribution"].allowed if mentions(sentence, [name])]
    if named and distribution_of(config) not in named:
        return False
    if any(name in root.children and not config.get(name) for name in re.findall(r"[Ww]ith (\w+),", sentence)):
        return False
    if role := re.search(r"with the role (\w+)", sentence):
        entries = [documents.get(config, place[:end]) for end in range(len(place))]
        return any(isinstance(entry, dict) and entry.get("role") == role[1] for entry in entries)
    needed = re.search(r"no effect without (?:a )?(\w+\.)?(\w+)", sentence)
    if not needed:
        return True
    # A bare name is that of a field beside this one.
    found = [own for own, value in documents.walk(config) if value and own and own[-1] == needed[2]]
    return not any(needed[1] or own[:-1] == place[:-1] for own in found)


def is_overridden(root: Field, place: Place, config: Any) -> bool:
    """Tells whether the config has the same setting at another level, such as a host's beside its pool's."""
    fields = root.along(place)
    for other, _ in documents.walk(config):
        other_fields = root.along(other)
        if other_fields[-1:] == fields[-1:] and other_fields != fields:
            levels = {field.name for field in set(fields) ^ set(other_fields)}
            if levels & {"hosts", "defaultMachinePlatform"}:
                return True
    return False


def is_empty(value: Any) -> bool:
    """Tells whether a value stands for none, as it does to openshift-install."""
    return (not value and value is not False) or value in TABLE["empty"]


def is_default(fields: list[Field], place: Place, value: Any, installer: Installer, run: Run) -> bool:
    """Tells whether a value is the default: the help says so, or another of the field's few values has an effect."""
    field, defaults = fields[-1], " ".join(own.help.partition("efault")[2] for own in fields[-2:])
    if mentions(defaults, [str(value).lower() if isinstance(value, bool) else str(value)]):
        return True
    choices: list[Any] = [True, False] if field.type == "boolean" else field.allowed
    for choice in [choice for choice in choices if choice != value][:2]:
        other = installer.run(run.input.then(SetField(place, choice)), run.identity)
        if other.status != 0 or effective_output(other) != effective_output(run) or warnings(other) != warnings(run):
            return True
    return False


def warnings(run: Run) -> set[str]:
    return {re.sub(r"(\.yaml):\d+", r"\1", message) for message in run.messages("warning")}


def is_warned_of(fields: list[Field], place: Place, before: Run, after: Run) -> bool:
    """Tells whether a warning has come or gone with the change, or stands at the field or one of its parents."""
    old, new = warnings(before), warnings(after)
    # A field that has only been renamed must still work.
    if fields[-1].help.startswith("Use "):
        old, new = ({message for message in found if "[deprecated-field]" not in message} for found in (old, new))
    is_for_machines = "platform" in place and any(
        re.search(r"(?i)machine|boot image|pool", field.help) for field in fields[1:]
    )
    if is_for_machines and any("no Machines" in message for message in new):
        return True
    named = {name for message in new for name in FIELD_IN_MESSAGE.findall(message)}
    return old != new or any(documents.dotted(place[:end]) in named for end in range(1, len(place) + 1))
