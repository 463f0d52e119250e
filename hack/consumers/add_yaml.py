"""`add_yaml.py FILE` merges the YAML on standard input into FILE, as the reader of a guide would by hand.

It works on PyYAML's nodes, so that each scalar stays as it was typed. Loaded as values, a MAC address could become a number.
"""

import sys
from pathlib import Path

import yaml


def field(node: yaml.Node, key: str) -> yaml.Node | None:
    """Returns the value of `key`, if `node` is a map that has it."""
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def name_of(node: yaml.Node) -> str | None:
    """Returns the `name` of a list item."""
    name = field(node, "name")
    return str(name.value) if name else None


def merge(old: yaml.Node, new: yaml.Node) -> yaml.Node:
    """Merges maps by key and list items by `name`. Other list items are appended, and other values replaced."""
    if isinstance(old, yaml.MappingNode) and isinstance(new, yaml.MappingNode):
        kept = [(key, merge(value, added) if (added := field(new, key.value)) else value) for key, value in old.value]
        return yaml.MappingNode(old.tag, kept + [(key, value) for key, value in new.value if not field(old, key.value)])
    if isinstance(old, yaml.SequenceNode) and isinstance(new, yaml.SequenceNode):
        items = list(old.value)
        for item in new.value:
            names = [name_of(existing) for existing in items]
            if (name := name_of(item)) and name in names:
                items[names.index(name)] = merge(items[names.index(name)], item)
            else:
                items.append(item)
        return yaml.SequenceNode(old.tag, items)
    return new


if __name__ == "__main__":
    path = Path(sys.argv[1])
    old, new = yaml.compose(path.read_text()), yaml.compose(sys.stdin.read())
    if not old or not new:
        sys.exit(f"{path} or the YAML to add is empty")
    path.write_text(yaml.serialize(merge(old, new)))
