from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links

READ_BY_USERS = sorted({*PAGES, *ROOT.glob("*.md"), *ROOT.glob("examples/*.md")})
READ_BY_USERS += sorted(ROOT.glob("plugins/*/*.md"))


def resolves(page, link):
    parts = urlsplit(unquote(link))
    if parts.scheme:
        return True
    target = page.parent / parts.path if parts.path else page
    to_heading = parts.fragment and target.suffix == ".md"
    return target.exists() and (not to_heading or parts.fragment in anchors(target))


@pytest.mark.parametrize("page", READ_BY_USERS, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    assert [link for link in links(page) if not resolves(page, link)] == []
