import re

from featdsl import reference
from featdsl.formulas.signatures import FUNCTIONS
from featdsl.planner.arguments import SCRIPT_FUNCTIONS
from tests.docs.pages import ROOT


def test_the_generated_reference_is_current():
    written = (ROOT / "docs/operators.md").read_text(encoding="utf-8")
    assert written == reference.page(), "run `python -m featdsl.reference > docs/operators.md`"


def test_the_language_page_has_the_functions_that_scripts_are_offered():
    page = (ROOT / "docs/language.md").read_text(encoding="utf-8")
    rows = page.split("| Functions |")[1].split("\n\n")[0].splitlines()[1:]
    listed = {name for row in rows for name in re.findall(r"`(\w+)", row.split("|")[1])}
    assert listed == set(" ".join(SCRIPT_FUNCTIONS.values()).split())
    assert listed <= FUNCTIONS.keys()
