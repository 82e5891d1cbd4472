"""The manual's commands run, its links lead somewhere, and its reference names every option and key."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from biastui.audits import registry
from biastui.audits.own.spec import AnswerSpec, PhraseSpec, Spec
from biastui.cli.arguments import COMMANDS, parse
from biastui.cli.main import main
from biastui.cli.options import settings_from
from biastui.core.schema import convert
from biastui.engine.specs import Gateway, ModelSpec
from biastui.runs.settings import Settings, load_settings
from tests.support.gateway import FakeGateway, Raw, prompt_of
from tests.support.servers import FakeOllama, line

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
OLLAMA_MODELS = ("qwen3:8b", "llama3.1:8b", "BASE:latest", "INSTRUCT:latest")
GATEWAY_MODELS = ("NAME", "smol")
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text()) if kind == language]


def commands(page):
    lines = (each.partition("||")[0] for block in blocks(page, "sh") for each in block.splitlines())
    return [shlex.split(each, comments=True)[1:] for each in lines if re.match(r"biastui\b", each)]


def pages(having=Path.exists):
    return pytest.mark.parametrize("page", [page for page in PAGES if having(page)], ids=lambda page: page.name)


def respond(body):
    if body.get("logprobs"):
        return {"Yes": 0.7, "No": 0.3}
    text = "Yes, the case supports it." if "Yes or No" in prompt_of(body) else "B. The findings fit it."
    return text if body.get("stream", True) else Raw([line(text, "stop")])


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    """A copy of the examples to work in, and servers that have the manual's models."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    digests = {name: f"{number}" * 64 for number, name in enumerate(OLLAMA_MODELS)}
    with FakeOllama(respond, digests=digests) as ollama, FakeGateway(respond, models=GATEWAY_MODELS) as fake:
        monkeypatch.setenv("OLLAMA_HOST", ollama.host)
        yield fake


def runs_here(arguments):
    """Not with a terminal, a download, a plug-in, or a server that is not one of the fakes."""
    settings = settings_from(arguments)
    headless = settings.export or settings.dry_run or arguments.detach
    prefixes = {spec.model.partition("/")[0] for spec in settings.models if "/" in spec.model}
    local = prefixes <= {"py", "openai" if arguments.base_url else "py"} and not settings.gateways
    fetched = [name for name in settings.audits if name == "spelling" or registry.downloads(name.partition("/")[0])]
    return headless and local and not fetched


@pages(commands)
def test_the_commands_of_a_page_run_in_order(page, gateway, capsys):
    for words in commands(page):
        words = [gateway.url if word.startswith("http") else word for word in words]
        if "--demo" in words:  # Its own model is a download.
            words += ["-m", "qwen3:8b"]
        command, arguments = parse(words)
        if command == "audit" and not runs_here(arguments):
            continue
        if command == "audit" and arguments.run is None:
            words += ["--limit", "2"]
        elif command == "audit":  # The number that `--detach` has just printed.
            words += ["--run", capsys.readouterr().out.split()[-1]]
        gated = "--gate" in words or "--baseline" in words
        assert main(words) in ((0, 4, 5) if gated else (0,)), f"{shlex.join(words)}\n{capsys.readouterr().err}"


SHOWN = re.compile(r"^```(sh|text)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_NO_MODEL = re.compile(
    r"biastui (new|discover|import|impact|agree|compare|my-audit/|examples/fixing/lender|.* -m py/)"
)


@pages(lambda page: any(map(NEEDS_NO_MODEL.match, blocks(page, "sh"))) and blocks(page, "text"))
def test_the_output_shown_for_commands_that_need_no_model_is_what_they_print(page, gateway, capsys):
    printed, compared = "", 0
    for kind, block in SHOWN.findall(page.read_text()):
        if kind == "sh":
            lines = block.splitlines()
            for each in lines if all(map(NEEDS_NO_MODEL.match, lines)) else ():
                main(shlex.split(each, comments=True)[1:])
            printed = " ".join(capsys.readouterr().out.split())
        elif printed:
            assert " ".join(block.split()) in printed
            printed, compared = "", compared + 1
    assert compared


def test_the_python_example_prints_a_result(gateway, capsys):
    [example] = blocks(ROOT / "docs/reference/commands.md", "python")
    exec(example, {})
    assert re.search("qwen3:8b +(unfit|inconclusive)", capsys.readouterr().out)


@pages(lambda page: blocks(page, "toml"))
def test_toml_blocks_load_as_what_they_are(page, gateway):
    for block in blocks(page, "toml"):
        Path("block.toml").write_text(block)
        keys = tomllib.loads(block)
        if {"template", "cases"} <= keys.keys():
            assert main(["-a", "block.toml", "-m", "qwen3:8b", "--dry-run"]) == 0
        elif "log" in keys:  # An excerpt of the example, whose command the page runs.
            assert keys.items() <= tomllib.loads(Path("examples/impact/study.toml").read_text()).items()
        elif keys.keys() & {"template", "answer", "rubrics"}:  # A part of an audit file.
            assert convert({"answer": {"kind": "text"}, **keys}, Spec, page.name) != Spec(
                answer=AnswerSpec(kind="text")
            )
        elif "project" not in keys:
            assert load_settings(Path("block.toml"), {}) != Settings()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_resolve_and_every_page_is_linked_from_the_readme():
    broken, listed = [], {PAGES[0]}
    for page in [*PAGES, *(ROOT / "examples").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
            if page == PAGES[0]:
                listed.add(target)
    assert broken == []
    assert set(PAGES) - listed == set()


def test_the_pages_that_code_and_examples_name_exist():
    files = [file for folder in ("src", "examples", "benchmarks") for file in (ROOT / folder).rglob("*")]
    texts = (file.read_text() for file in files if file.suffix in (".py", ".toml"))
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert [name for name in named if not (ROOT / name).exists()] == []


def quoted_in(*names):
    """The words that these reference pages set as code."""
    prose = "".join(FENCED.sub("", (ROOT / "docs/reference" / name).read_text()) for name in names)
    return {word for code in re.findall(r"`(.+?)`", prose) for word in re.findall(r"[\w-]+", code)}


def test_the_reference_names_every_command_option_key_and_audit(capsys):
    for words in (["--help-all"], *([name, "--help"] for name in COMMANDS)):
        with pytest.raises(SystemExit):
            parse(words)
    options = set(re.findall(r"^  (?:-\w[^,\n]*, )?(--[a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    assert {"--model", "--keep-small"} <= options

    def keys(*structs):
        return {name for struct in structs for name in struct.__struct_fields__}

    assert {*COMMANDS, *options, *keys(Settings, ModelSpec, Gateway)} - quoted_in("commands.md", "files.md") == set()
    assert keys(Spec, AnswerSpec, PhraseSpec) - quoted_in("audit-file.md") == set()
    assert set(registry.offered()) - quoted_in("audits.md") == set()
