"""Checks that a refusal has status 3, and says where its cause is."""

import re

from . import documents
from .changes import AddFile, AddPatch, EditFile, Input, SetField
from .judge import Finding
from .program import Run

FIELD_IN_MESSAGE = re.compile(r"install-config\.yaml(?::\d+)*: ([A-Za-z][^ :]*): ")
LINE_IN_MESSAGE = re.compile(r"install-config\.yaml:\d+: ")
CAUSES = {SetField: "the field", AddPatch: "the patch", EditFile: "the edited file", AddFile: "the added file"}


def judge_refusal(run: Run) -> list[Finding]:
    errors = run.messages("error")
    # Two edits of one value, such as in a role's file and in a host's, are a conflict.
    is_conflict = run.status == 4 and len(run.input.edits()) > 1
    if (run.status != 3 and not is_conflict) or "panicked" in run.printed:
        return [Finding("crash", f"status {run.status}", " ".join(errors) or run.printed.strip())]
    if not run.input.changes:
        return [Finding("refused start", run.input.start.name, " ".join(errors))]
    if any(names_cause(error, run.input) for error in errors):
        return []
    return [Finding("unnamed cause", CAUSES[type(run.input.changes[-1])], " ".join(errors[:2]))]


def names_cause(error: str, given: Input) -> bool:
    """Tells whether an error names the last change, or a field or an earlier change that conflicts with it."""
    change = given.changes[-1]
    names = [earlier.path for earlier in given.changes if isinstance(earlier, EditFile | AddFile)]
    if "patches" in given.config:
        names += ["patches", "the patch at install-config.yaml"]
    has_field = bool(FIELD_IN_MESSAGE.search(error))
    # A fault of syntax has only a line.
    if isinstance(change, SetField | AddPatch) and LINE_IN_MESSAGE.search(error) and not has_field:
        return True
    if isinstance(change, SetField):
        # A setting can also need a value in the facts file or a credential, which is then the place to mend.
        names += ["platform-facts.yaml", "IC_API_KEY", *(key for key in change.place if isinstance(key, str))]
        # A field that names a file may be refused at that file.
        values = [change.value, *(value for _, value in documents.walk(change.value))]
        names += [value for value in values if isinstance(value, str) and value in given.start.files]
        return has_field or mentions(error, names)
    # No single file causes user-data to be too large, so that error names the manifests as a whole.
    if isinstance(change, AddFile) and mentions(error, ["user-data-too-large"]):
        return mentions(error, ["manifests"])
    is_folder_named = isinstance(change, AddFile) and f": {change.path.partition('/')[0]}: " in error
    return is_folder_named or mentions(error, names)


def mentions(message: str, names: list[str]) -> bool:
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", message) for name in names if name)
