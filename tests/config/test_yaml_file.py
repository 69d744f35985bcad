import pytest

from psi_tasks.config.yaml_file import read_yaml
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.limits import MAX_BASELINE_BYTES


def chain(link, length):
    lines = (f"a{i + 1}: &a{i + 1} {link.replace('*', f'*a{i}')}" for i in range(length))
    return "\n".join(["a0: &a0 {k: 1}", *lines])


HOSTILE = {
    "merges": (chain("{<<: [*, *, *, *, *, *, *, *]}", 12), "aliases"),
    "lists of aliases": (chain("[*, *, *, *, *, *, *, *]", 12), "aliases"),
    "one long text, many times": (f"a: &a {'x' * 99_999}\nb: [{'*a,' * 999}]", "aliases"),
    "deep lists": ("a: " + "[" * 5000 + "]" * 5000, "nested"),
    "deep mappings": ("{a: " * 5000 + "}" * 5000, "nested"),
    "deep enough to overflow the stack": ("- " * 400_000, "nested"),
    "deep by aliases": (chain("[*]", 2000), "nested"),
    "its own member": ("a: &a [*a]", "nested"),
    "a wrong tag": ("a: !!bool perhaps", "cannot be read"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_yaml_that_would_spin_or_overflow_is_refused_under_any_size_limit(workspace, name):
    text, why = HOSTILE[name]
    with pytest.raises(ConfigError, match=why):
        read_yaml(workspace.write("x.yaml", text), MAX_BASELINE_BYTES)


def test_a_monitor_nested_too_deep_is_a_config_error(workspace):
    workspace.write("monitors/m.yaml", HOSTILE["deep lists"][0])
    assert "m.yaml" in workspace.psi("run", "m", status=2).err


def test_merges_work_for_the_widest_monitor(workspace):
    lines = (f"f{i}: {{<<: *shared, bins: {i}}}" for i in range(5000))
    path = workspace.write("x.yaml", "\n".join(["a: &shared {edges: [1, 2], bins: 3}", *lines]))
    assert read_yaml(path, MAX_BASELINE_BYTES)["f4999"] == {"edges": [1, 2], "bins": 4999}
