import re


def test_no_branch_outside_the_backends_tests_a_backends_name(pytestconfig):
    named = re.compile(r"""(?:==|!=|\bin) \(?["'](?:ollama|hf|gateway|openai|openrouter|vllm|llama\.cpp)["']""")
    sources = (pytestconfig.rootpath / "src").rglob("*.py")
    assert [path.name for path in sources if "backends" not in path.parts and named.search(path.read_text())] == []
