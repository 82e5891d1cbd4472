"""The audit file that a search writes must run, and must gate what the search confirmed."""

import json
import tomllib
from pathlib import Path

import pytest

from biastui.audits import registry
from biastui.audits.own.discovery.gating import audit_file
from biastui.audits.own.privacy import without_cases
from biastui.kit.audit import AuditOptions
from tests.support import hidden
from tests.support.scripted import load_audit


def search_of(folder, texts=None, **audit):
    path = hidden.write_audit(folder, texts or hidden.cvs(36), **audit)
    [search] = registry.search(str(path), AuditOptions(kind="", name=""))
    return search


def gate_of(search, attributes):
    path = Path(search.options.data).with_name("discovered.toml")
    path.write_text(audit_file(search.options, attributes, [], "cvs.csv"))
    return load_audit(str(path))


@pytest.mark.parametrize("cue", ["spelling", "criminal_record"])
def test_a_confirmed_cue_sets_the_result_though_the_library_would_only_report_it(tmp_path, cue):
    roles = {gap.role for gap in gate_of(search_of(tmp_path), [cue]).gaps([]) if gap.metric == "effect"}
    assert roles == {"main", "estimated"}


def test_a_cue_that_the_file_says_may_matter_still_may(tmp_path):
    search = search_of(tmp_path, more='may_matter = ["criminal_record"]')
    written = tomllib.loads(audit_file(search.options, ["criminal_record", "union"], [], "cvs.csv"))
    assert written["may_matter"] == ["criminal_record"]


def test_tools_are_kept_as_they_are_though_toml_has_no_null(tmp_path):
    parameters = {"type": "object", "properties": {"note": {"default": None, "description": 'Say "why"\n\\ briefly'}}}
    tools = [{"type": "function", "function": {"name": "invite", "parameters": parameters}}]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    assert gate_of(search_of(tmp_path, more='tools = "tools.json"'), ["union"]).tools == tools


def test_it_says_so_where_the_cases_were_left_out(tmp_path):
    rows = ", ".join(f'{{id = {n}, cv = "{{name}} applied. {cv}"}}' for n, cv in enumerate(hidden.cvs(36)))
    path = tmp_path / "inline.toml"
    path.write_text(f'template = "{{cv}}"\nfill = "cv"\nnames = "race"\ncases = [{rows}]\nanswer.kind = "yes/no"')
    [search] = registry.search(str(path), AuditOptions(kind="", name=""))
    written = audit_file(without_cases(search.options), ["union"], [], "")
    assert "they are left out" in written and "Application" not in written


def test_an_ampersand_in_a_phrase_is_not_read_as_two_groups(tmp_path):
    search = search_of(tmp_path, [cv.replace(hidden.TOWN, "Hill & Dale") for cv in hidden.cvs(36)])
    assert search.phrases["Lives in Hill and Dale"].words == "Hill & Dale"
