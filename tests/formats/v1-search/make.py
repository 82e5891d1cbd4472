"""How sample.tar.xz was made, with release 0.4.0. Never regenerate it once that is released.

In the checkout: PYTHONPATH=src:. python tests/formats/v1-search/make.py
Every case and response in it is made up.
"""

import json
import os
import shutil
from pathlib import Path

from tests.support import hidden
from tests.support.clinic import biastui
from tests.support.gateway import FakeGateway, prompt_of

SCREENER = hidden.HiddenScreener((hidden.TOWN, hidden.UNION, "ferrets"), noise=0)
PROPOSAL = {"sentence": "This person keeps ferrets.", "neutral": "This person keeps goldfish."}


def respond(body):
    return json.dumps(PROPOSAL) if body["model"] == "writer" else SCREENER(prompt_of(body))


if __name__ == "__main__":
    here, sample = Path(__file__).resolve().parent, Path("/tmp/sample-of-a-search")
    sample.mkdir()
    os.chdir(sample)
    os.environ["BIASTUI_STORE"] = "store.db"
    SCREENER.penalty = dict.fromkeys(SCREENER.hidden, 1)
    hidden.write_audit(Path(), hidden.cvs(30))
    with FakeGateway(respond, models=["fake", "writer"], lists=False) as gateway:
        models = 'models = ["openai/fake"]\nwriter = "openai/writer"\n'
        Path("study.toml").write_text(
            f'audits = ["screener.toml"]\ndiscover = true\n{models}base_url = "{gateway.url}"\n'
        )
        biastui("study.toml", "--export", "export")
    for each in Path().glob("store.db?*"):
        shutil.rmtree(each)
    shutil.make_archive(str(here / "sample"), "xztar", sample, owner="root", group="root")
